//! Entity resolution in a project's own types.

use super::*;

const VOCABULARY: &str = "version = 1\ntypes = [\"firm\", \"ticket\"]\n\n[predicates.about]\n\
    subject = \"artifact\"\nobject = [\"firm\", \"ticket\"]\npolicy = \"multi\"\nflow = \"upstream\"\n";

fn with_firms() -> Project {
    let project = bare();
    project.write("vocabulary.toml", VOCABULARY);
    project
}

/// For each name, a claim that an artifact of that name is about it.
fn mention(project: &Project, names: &[&str]) {
    let about = |name: &&str| claim(&name.replace([':', ' '], "."), "about", name);
    ingest(project, &Vec::from_iter(names.iter().map(about))).exits(0);
}

/// Each review's two names, and its id.
fn proposed(project: &Project) -> Vec<(String, String)> {
    let text = |it: &Value| it.as_str().unwrap().to_owned();
    let pair =
        |it: &Value| format!("{} ~ {}", text(&it["subject"]["id"]), text(&it["other"]["id"]));
    let queue = ask(project, "review")["review"].take();
    queue.as_array().unwrap().iter().map(|it| (pair(it), text(&it["id"]))).collect()
}

fn pairs(project: &Project) -> Vec<String> {
    proposed(project).into_iter().map(|it| it.0).collect()
}

#[test]
fn what_is_certain_is_merged_and_the_rest_waits_for_review() {
    let project = with_firms();
    mention(&project, &["Acme Corp", "ACME Corporation", "acme-corp", "ACME  CORP", "Apex Corp"]);
    mention(&project, &["ticket:T-1041", "ticket:T-1042", "ticket:t-1042", "ticket:Acme Corp"]);
    assert_eq!(pairs(&project), ["Acme Corp ~ acme-corp", "Acme Corp ~ ACME Corporation"]);
    let health = ask(&project, "health");
    assert_eq!(["firm", "ticket"].map(|it| health["types"][it]["nodes"].clone()), [4, 3]);
    assert_eq!(health["resolution"], json!({"unresolved": 0, "lag_seconds": 0, "proposals": 2}));
    assert_eq!(reached(&project, "impact T-1042", "artifact"), ["ticket.T-1042", "ticket.t-1042"]);

    for ((_, id), pick) in proposed(&project).iter().zip(["same", "different"]) {
        project.run(&format!("graph review {id} --pick {pick}")).exits(0);
    }
    assert_eq!(pairs(&project), [""; 0]);
    let all = ["ACME..CORP", "Acme.Corp", "acme-corp"];
    assert_eq!(reached(&project, "impact firm:ACME-CORP", "artifact"), all);
    assert_eq!(reached(&project, "why acme-corp", "firm"), ["Acme Corp"]);

    // A renamed type keeps what was settled.
    let renamed = VOCABULARY.replace("firm", "company").replace("= 1", "= 2");
    project.write("vocabulary.toml", renamed + "[renamed]\nfirm = \"company\"\n");
    assert_eq!(reached(&project, "impact company:acme-corp", "artifact"), all);
    assert_eq!(pairs(&project), [""; 0]);
    project.run("graph split company:acme-corp").exits(0);
    assert_eq!(reached(&project, "impact company:acme-corp", "artifact"), ["acme-corp"]);
    project.run("graph merge T-1041 ticket:T-1042").exits(0).says("T-1041");
    assert_eq!(reached(&project, "impact ticket:T-1041", "artifact").len(), 3);
}

#[test]
fn the_order_of_arrival_changes_no_proposal_even_where_a_block_grows_too_large() {
    let crowd = ('a'..='z').flat_map(|a| "aeiou".chars().map(move |b| format!("Nor{a}{b}x Bank")));
    let others = ["Globex", "Glboex", "Globex, Inc.", "GLOBEX", "dQw4w9WgXcQ", "dqW4w9WgXcQ"];
    let names = Vec::from_iter(crowd.chain(others.map(String::from)));
    let mut names = Vec::from_iter(names.iter().map(String::as_str));
    let (at_once, in_parts) = (with_firms(), with_firms());
    mention(&at_once, &names);
    fastrand::Rng::with_seed(1).shuffle(&mut names);
    names.chunks(30).for_each(|some| mention(&in_parts, some));
    assert_eq!(proposed(&at_once), proposed(&in_parts));
    for pair in ["GLOBEX ~ Globex, Inc.", "GLOBEX ~ Glboex", "dQw4w9WgXcQ ~ dqW4w9WgXcQ"] {
        assert!(pairs(&at_once).contains(&pair.into()), "{pair}: {:?}", pairs(&at_once));
    }
}

#[test]
fn health_shows_the_names_that_resolution_has_yet_to_reach() {
    let project = with_firms();
    mention(&project, &["Acme Corp", "acme-corp"]);
    // As a killed ingest leaves it, or a release that resolves no names.
    let forget = "DELETE FROM normal_names; DELETE FROM blocks; DELETE FROM lookalikes;
        DELETE FROM meta WHERE key = 'resolved'; UPDATE nodes SET seen = seen - 10800000000";
    database(&project).execute_batch(forget).unwrap();
    project.run("graph health").exits(0).says("2 names behind, for 3 hours");
    assert_eq!(pairs(&project), ["Acme Corp ~ acme-corp"]);
    project.run("graph health").says("up to date; 1 pair in review");
}

#[test]
fn claims_alone_keep_a_graph_fresh() {
    let project = bare();
    ingest(&project, &[claim("a", "read_by", "merge-bot"), claim("b", "read_by", "MergeBot")]);
    project.run("graph health").exits(0).says("is fresh: its last claim came in");
    assert_eq!(pairs(&project).len(), 1);
    project.write(CONFIG, "[graph]\nstale_after = \"1 microsecond\"\n");
    project.run("graph health").exits(1).says("is stale: its last claim");
}
