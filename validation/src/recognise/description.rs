//! Finding numbers and phrases in a row's description.

use regex_lite::Regex;

/// A value, or why the row is not covered.
pub(crate) type Recognised<T> = Result<T, String>;

/// A number in digits or as a word, unless it is too large to run.
pub(super) fn count(word: &str) -> Option<u32> {
    const WORDS: [&str; 17] = [
        "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
        "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen",
    ];
    let spelled = || (0..).zip(WORDS).find_map(|(number, own)| (own == word).then_some(number));
    word.parse().ok().or_else(spelled).filter(|number| *number <= 1 << 20)
}

#[derive(Clone, Copy)]
pub(super) struct Description<'a>(pub &'a str);

impl<'a> Description<'a> {
    pub fn says(self, phrase: &str) -> bool {
        self.0.contains(phrase)
    }

    /// What the first group of `pattern` matches.
    pub fn find(self, pattern: &str) -> Recognised<&'a str> {
        let found = Regex::new(pattern).ok().and_then(|pattern| pattern.captures(self.0)?.get(1));
        found
            .map(|group| group.as_str())
            .ok_or_else(|| "its description is of no known experiment".into())
    }

    /// The same as a number.
    pub fn number(self, pattern: &str) -> Recognised<u32> {
        let word = self.find(pattern)?.to_lowercase();
        count(&word).ok_or_else(|| format!("`{word}` is no usable count"))
    }

    /// The first size that is given in bytes or in KB.
    pub fn bytes(self) -> Recognised<u32> {
        let size = self.number(r"(\d+)[ -](?:byte|KB)")?;
        Ok(if self.find(r"\d+[ -](byte|KB)")? == "KB" { 1024 * size } else { size })
    }

    /// The number of SPEs that it begins with.
    pub fn spes(self) -> Recognised<u32> {
        self.number(r"^(\w+) SPE")
    }

    pub fn quotation(self) -> Recognised<String> {
        self.find("\"(.*)\"").map(String::from)
    }
}
