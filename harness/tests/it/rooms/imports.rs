//! Which file of a crate uses which, read from its source. Test code is left out.

use regex::{Captures, Regex};
use std::collections::{BTreeMap, BTreeSet};

type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    /// Each name that a `use` brings in, and its path as written.
    names: BTreeMap<String, ModulePath>,
    /// Each path in the file, and whether it is only exported again.
    paths: Vec<(ModulePath, bool)>,
}

/// A file's use of an item that another defines.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub from: String,
    pub to: String,
    pub item: String,
    pub is_export: bool,
}

/// Takes comments and literals out of source.
pub fn code_reader() -> impl Fn(&str) -> String {
    let text = r###"(?s)//[^\n]*|r##".*?"##|r#".*?"#|\br"[^"]*"|"(\\.|[^"\\])*"|'(\\.|[^'\\])'"###;
    let text = Regex::new(text).unwrap();
    move |source| text.replace_all(source, "").into_owned()
}

/// `files` has each file's path from `src/`, and its source.
pub fn imports(files: &[(String, String)]) -> BTreeSet<Import> {
    let modules = modules(files);
    let mut imports = BTreeSet::new();
    for (at, module) in &modules {
        for (path, is_export) in &module.paths {
            // Naming a module uses nothing yet: the paths that start with its name do.
            if let Some((to, Some(item))) = resolve(&modules, at, path).filter(|it| it.0 != *at) {
                let (from, to) = (module.file.clone(), modules[&to].file.clone());
                imports.insert(Import { from, to, item, is_export: *is_export });
            }
        }
    }
    imports
}

fn modules(files: &[(String, String)]) -> BTreeMap<ModulePath, Module> {
    let code = code_reader();
    let inline = r"(?ms)^(#\[cfg\((?:all\()?test\b[^\n]*\n)?(?:pub\S* )?mod \w+ \{.*?^\}";
    let inline = Regex::new(inline).unwrap();
    let statement = Regex::new(r"(pub\S* )?\buse ([^;]+);").unwrap();
    let path = Regex::new(r"(?-u)\b\w+(::\w+)+").unwrap();
    let mut modules = BTreeMap::new();
    for (file, source) in files {
        let mut at: ModulePath = file.trim_end_matches(".rs").split('/').map(Into::into).collect();
        at.pop_if(|last| last == "mod" || file == "lib.rs");
        if at.iter().any(|part| part == "tests") {
            continue;
        }
        let code = code(source);
        let code = inline.replace_all(&code, |found: &Captures| match found.get(1) {
            Some(_) => String::new(),
            None => found[0].replace("super::", "self::"),
        });
        let mut module = Module { file: file.clone(), ..Module::default() };
        for found in statement.captures_iter(&code) {
            for (name, path) in expand(&found[2], &[]) {
                if path[0] != name && path != ["self", name.as_str()] {
                    module.names.insert(name, path.clone());
                }
                // What a glob exports cannot be followed, so it counts as used.
                let is_export = found.get(1).is_some() && path[path.len() - 1] != "*";
                module.paths.push((path, is_export));
            }
        }
        for found in path.find_iter(&statement.replace_all(&code, "")) {
            module.paths.push((found.as_str().split("::").map(Into::into).collect(), false));
        }
        modules.insert(at, module);
    }
    modules
}

/// Each name in a `use` tree such as `a::{self, b::{c as d}}`, with its whole path.
fn expand(tree: &str, prefix: &[String]) -> Vec<(String, ModulePath)> {
    let (head, group) = tree.split_once('{').map_or((tree, None), |it| (it.0, Some(it.1)));
    let (head, alias) = head.split_once(" as ").map_or((head, None), |it| (it.0, Some(it.1)));
    let mut path = prefix.to_vec();
    path.extend(head.split("::").map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()));
    let Some(group) = group else {
        path.pop_if(|last| last == "self");
        return vec![(alias.unwrap_or(&path[path.len() - 1]).trim().into(), path.clone())];
    };
    let mut depth = 0;
    let members = group.trim_end().strip_suffix('}').unwrap().split(|it| {
        depth += i32::from(it == '{') - i32::from(it == '}');
        it == ',' && depth == 0
    });
    members.filter(|it| !it.trim().is_empty()).flat_map(|it| expand(it, &path)).collect()
}

/// The module that defines what `path` names, and the item, unless it is that module. `None` outside the crate.
fn resolve(
    modules: &BTreeMap<ModulePath, Module>,
    from: &ModulePath,
    path: &[String],
) -> Option<(ModulePath, Option<String>)> {
    let mut at = from.clone();
    for (index, name) in path.iter().enumerate() {
        let child = [at.as_slice(), std::slice::from_ref(name)].concat();
        let imported = modules.get(&at)?.names.get(name).filter(|_| name != "*");
        // A function may be exported under the name of its module.
        let is_module =
            modules.contains_key(&child) && (imported.is_none() || index + 1 < path.len());
        match (name.as_str(), imported) {
            ("crate", _) => at.clear(),
            ("super", _) => drop(at.pop()),
            ("self", _) => {}
            _ if is_module => at = child,
            (_, Some(imported)) => match resolve(modules, &at, imported)? {
                (module, None) => at = module,
                item => return Some(item),
            },
            _ => return (index > 0).then(|| (at, Some(name.clone()))),
        }
    }
    Some((at, None))
}

/// For each folder, the shortest circle through each of its entries, as the imports that close it.
/// An import joins the two entries of the folder where its paths part, so a circle of files shows too.
pub fn circles(imports: &BTreeSet<Import>) -> BTreeMap<String, BTreeSet<BTreeSet<String>>> {
    let mut edges: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    for Import { from, to, item, .. } in imports.iter().filter(|it| !it.is_export) {
        let shared = from.split('/').zip(to.split('/')).take_while(|(a, b)| a == b).count();
        let entry = |file: &str| Vec::from_iter(file.split('/').take(shared + 1)).join("/");
        let why = format!("{from} uses {item} of {to}");
        edges.entry(entry(from)).or_default().insert(entry(to), why);
    }
    let through = |start: &String| {
        let mut queue = std::collections::VecDeque::from([(start, BTreeSet::new())]);
        let mut seen = BTreeSet::new();
        while let Some((at, way)) = queue.pop_front() {
            for (next, why) in edges.get(at).into_iter().flatten() {
                let mut way = way.clone();
                way.insert(why.clone());
                if next == start {
                    return Some(way);
                }
                queue.extend(seen.insert(next).then_some((next, way)));
            }
        }
        None
    };
    let mut circles: BTreeMap<String, BTreeSet<_>> = BTreeMap::new();
    for (entry, circle) in edges.keys().filter_map(|it| Some((it, through(it)?))) {
        let folder = entry.rsplit_once('/').map_or("", |it| it.0);
        circles.entry(folder.into()).or_default().insert(circle);
    }
    circles
}
