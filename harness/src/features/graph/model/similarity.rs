//! Which names look alike, and the blocks that find them without comparing every pair.

use icu_normalizer::DecomposingNormalizerBorrowed;
use regex::Regex;
use sha2::{Digest, Sha256};
use std::sync::LazyLock;

const LEGAL_FORMS: [&str; 27] = [
    "ab",
    "ag",
    "bv",
    "co",
    "company",
    "corp",
    "corporation",
    "gmbh",
    "inc",
    "incorporated",
    "kg",
    "kk",
    "limited",
    "llc",
    "llp",
    "lp",
    "ltd",
    "nv",
    "oy",
    "plc",
    "pty",
    "pvt",
    "sa",
    "sarl",
    "sas",
    "spa",
    "srl",
];
const FILLERS: [&str; 3] = ["the", "and", "of"];
/// The most pairs of letters that a name may have and its lookalike lack.
const MOST_STRAY_PAIRS: u32 = 4;

/// In digits, English words, Roman or Chinese numerals.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?:(?-u:\B)-)?\d+(?:\.\d+)*|[〇零一二三四五六七八九十百千]+|(?-u:\b)(?:",
        r"zero|one|two|three|five|twelve|first|second|third|fifth|eighth|ninth|twelfth|twenty|forty",
        r"|(?:four|six|seven|eight|nine|ten|eleven|thir|fif|eigh)(?:teen|ty)?(?:th)?",
        r"|hundred|thousand|x{0,3}(?:i{2,3}|iv|vi{1,3}|ix)|x{1,3}[ivx]",
        r")(?-u:\b)",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// A name less its case, accents, punctuation and legal form.
#[derive(Debug, PartialEq)]
pub struct NormalName {
    /// Its type and its numbers, which every key covers. So names that differ in one are never compared.
    scope: String,
    words: Vec<String>,
}

/// Runs of letters or of digits. `B. V.` is one word, and so is `C++`.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for char in text.chars().filter(|it| !"'’".contains(*it)) {
        let is_sign = "+#".contains(char) && last == 'c' || char == '+' && last == '+';
        let goes_on = last.is_alphanumeric() && last.is_numeric() == char.is_numeric();
        match words.last_mut() {
            Some(word) if is_sign || goes_on && char.is_alphanumeric() => word.push(char),
            _ if char.is_alphanumeric() => words.push(char.into()),
            _ => {}
        }
        last = char;
    }
    let is_letter = |word: &String| word.len() == 1 && word.starts_with(char::is_alphabetic);
    words.chunk_by(|a, b| is_letter(a) && is_letter(b)).map(<[String]>::concat).collect()
}

fn head(word: &str, letters: usize) -> &str {
    word.char_indices().nth(letters).map_or(word, |(at, _)| &word[..at])
}

fn tail(word: &str, letters: usize) -> &str {
    word.char_indices().nth_back(letters - 1).map_or(word, |(at, _)| &word[at..])
}

impl NormalName {
    pub fn of(kind: &str, name: &str) -> NormalName {
        let plain = DecomposingNormalizerBorrowed::new_nfkd().normalize(name).to_lowercase();
        let plain = plain.replace(|it| ('\u{300}'..='\u{36f}').contains(&it), "").replace('_', " ");
        let mut scope = kind.to_owned();
        NUMBER.find_iter(&plain).for_each(|number| scope.extend([" ", number.as_str()]));
        let is_legal = |word: &String| LEGAL_FORMS.contains(&word.as_str());
        let mut all = Vec::new();
        // What follows a company's legal form and a comma is its seat.
        for part in plain.split(',') {
            all.extend(words(part));
            if all.len() > 1 && all.last().is_some_and(is_legal) {
                break;
            }
        }
        let tells = |word: &String| !is_legal(word) && !FILLERS.contains(&word.as_str());
        if all.iter().any(tells) {
            all.retain(tells);
        } else if all.is_empty() {
            all.push(plain.split_whitespace().collect());
        }
        NormalName { scope, words: all }
    }

    fn hash<'a>(&self, tag: u8, parts: impl IntoIterator<Item = &'a str>) -> i64 {
        let mut hasher = Sha256::new_with_prefix(&self.scope).chain_update([0, tag]);
        for part in parts {
            hasher.update(part);
            hasher.update([0]);
        }
        let [a, b, c, d, e, f, g, h, ..]: [u8; 32] = hasher.finalize().into();
        i64::from_be_bytes([a, b, c, d, e, f, g, h])
    }

    /// Stored graphs have these and [`NormalName::blocks`], so a change of either must index them anew.
    pub fn key(&self) -> i64 {
        self.hash(0, self.words.iter().map(String::as_str))
    }

    /// Names are compared if they share one of these: how their words begin, how they end, all
    /// their letters, or their initials and last word. One slip of the hand seldom changes all four.
    pub fn blocks(&self) -> [i64; 4] {
        let each = |part: fn(&str, usize) -> &str, letters| {
            let mut parts: Vec<&str> = self.words.iter().map(|it| part(it, letters)).collect();
            parts.sort_unstable();
            parts
        };
        let mut letters: Vec<char> = self.words.iter().flat_map(|it| it.chars()).collect();
        letters.sort_unstable();
        let last = match &self.words[..] {
            [] => "",
            [only] => tail(only, 2),
            [.., last] => last,
        };
        [
            self.hash(1, each(head, 3)),
            self.hash(2, each(tail, 3)),
            self.hash(3, [String::from_iter(letters).as_str()]),
            self.hash(4, each(head, 1).into_iter().chain([last])),
        ]
    }

    /// A bit for each pair of adjacent letters, for [`may_be_alike`].
    pub fn pairs(&self) -> i64 {
        let pairs = self.words.iter().flat_map(|word| word.chars().zip(word.chars().skip(1)));
        let bit = |(a, b): (char, char)| {
            1 << ((u64::from(a) << 21 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
        };
        pairs.map(bit).fold(0, |all, it: i64| all | it)
    }

    /// No word holds a space.
    pub fn joined_words(&self) -> String {
        self.words.join(" ")
    }

    /// How many edits lie between two names, if they may be one.
    pub fn distance(&self, other: &NormalName) -> Option<usize> {
        distance(&self.joined_words(), &other.joined_words()).filter(|_| self.scope == other.scope)
    }
}

/// Between the joined words of two names of one scope. Each word needs its match, so that
/// `North Sales` and `South Sales` have none.
pub fn distance(one: &str, other: &str) -> Option<usize> {
    // In one order, so that the answer is the same both ways round.
    let [ours, theirs] = [one.min(other), one.max(other)].map(|it| it.split(' '));
    if ours.clone().flat_map(str::bytes).eq(theirs.clone().flat_map(str::bytes)) {
        return Some(0);
    }
    let (mut unmatched, count) = (Vec::from_iter(theirs), ours.clone().count());
    if count != unmatched.len() {
        return None;
    }
    let mut differing = Vec::new();
    for word in ours {
        match unmatched.iter().position(|it| *it == word) {
            Some(at) => drop(unmatched.remove(at)),
            None => differing.push(word),
        }
    }
    let has_common = differing.len() < count;
    let nearest = |word: &str| {
        let edits = |(at, it): (usize, &&str)| Some((word_edits(word, it, has_common)?, at));
        let (edits, at) = unmatched.iter().enumerate().filter_map(edits).min()?;
        unmatched.remove(at);
        Some(edits)
    };
    differing.into_iter().map(nearest).sum()
}

/// A quick test that spares reading most of a block's names.
pub fn may_be_alike(pairs: i64, other: i64) -> bool {
    (pairs & !other).count_ones().min((other & !pairs).count_ones()) <= MOST_STRAY_PAIRS
}

/// A misspelling of a long word. Beside a word in common, also one of a short word, or an abbreviation.
fn word_edits(one: &str, other: &str, has_common: bool) -> Option<usize> {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let (least, most) = (short.chars().count(), long.chars().count());
    let allowed = match least {
        9.. => 2,
        5.. => usize::from(has_common || most > 5),
        3.. => usize::from(has_common && most > least),
        _ => 0,
    };
    let mut letters = long.chars();
    let abbreviates = has_common
        && least != 2
        && long.starts_with(head(short, 3))
        && short.chars().all(|it| letters.any(|letter| letter == it));
    // An edit changes the length by one at most, and the set of letters by two.
    let stray = (letter_bits(short) ^ letter_bits(long)).count_ones() as usize;
    if !abbreviates && (most.abs_diff(least) > allowed || stray > 2 * allowed) {
        return None;
    }
    let edits = strsim::osa_distance(short, long);
    (edits <= allowed || abbreviates).then_some(edits)
}

fn letter_bits(word: &str) -> u64 {
    word.chars().fold(0, |bits, it| bits | 1 << (u32::from(it) % 64))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_found(names: [&str; 2]) -> bool {
        let [one, other] = names.map(|it| NormalName::of("firm", it));
        assert_eq!(one.distance(&other), other.distance(&one), "{names:?}");
        one.blocks().iter().any(|it| other.blocks().contains(it))
            && may_be_alike(one.pairs(), other.pairs())
            && one.distance(&other).is_some()
    }

    #[test]
    fn variants_of_a_name_share_a_block_and_are_alike() {
        for names in [
            ["Acme Corp", "ACME Corporation"],
            ["Acme B. V., Delft", "acme-corp"],
            ["Société Générale", "societe_generale"],
            ["Smith, John", "John Smith"],
            ["John Smith", "Jon Smith"],
            ["J. Smith", "Jonathan Smith"],
            ["Globex", "Glboex"],
            ["OpenAI", "Open AI"],
            ["Acme Intl", "Acme International"],
            ["PROJ-12", "proj12"],
        ] {
            assert!(is_found(names), "{names:?}");
        }
    }

    #[test]
    fn another_number_or_another_word_is_another_name() {
        for names in [
            ["PROJ-1234", "PROJ-1243"],
            ["Acme", "Acme 2"],
            ["Acme Inc, Plant 1", "Acme Inc, Plant 2"],
            ["release 1.10", "release 11.0"],
            ["offset -5", "offset 5"],
            ["Apollo Phase II", "Apollo Phase III"],
            ["Sprint Six", "Sprint Sixteen"],
            ["第一季度销售报告", "第二季度销售报告"],
            ["North Sales", "South Sales"],
            ["Team A", "Team B"],
            ["ABC-123", "ABD-123"],
            ["C++", "C#"],
            ["🙂", "🙁"],
            ["Inc", "Ltd"],
        ] {
            assert!(!is_found(names), "{names:?}");
        }
    }
}
