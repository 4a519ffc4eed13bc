//! A new Mars job: the words of a text, grouped by their letters. `docs/mars.md` walks through it.

use cellsim_core::program::*;
use cellsim_core::{Machine, Options};
use cellsim_workloads::mars::{Bytes, Chunk, Emitter, Input, MapReduce, Pipeline, Str, Values};

struct Anagrams;

impl MapReduce for Anagrams {
    /// The key is the word's letters in alphabetical order, and the value is the word.
    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let (spe, mut word, mut key) = (chunk.spe(), out.buffer(), out.buffer());
        while let Some(letters) = chunk.next_run(Bytes::LETTERS).await {
            let word = word.clear().push_lowercase(letters).text();
            key.clear();
            for letter in spe.range(u32::from(b'a'), u32::from(b'z') + 1, 1).unhinted() {
                for index in spe.range(0, word.len(), 1) {
                    if spe.unlikely(word.byte(index).eq(letter)) {
                        key.push_byte(letter);
                    }
                }
            }
            out.emit(key.text(), word).await;
        }
    }

    /// Emits a group's first word with the first that differs from it, if one does.
    async fn reduce<'a, S: Spe>(
        &self,
        _: Str<'a, S>,
        words: &mut Values<'a, S>,
        out: &mut Emitter<'a, S>,
    ) {
        let Some(first) = words.next().await else { return };
        let (first, each_word) = (out.buffer().push(first).text(), out.spe().hinted_loop());
        while let Some(word) = words.next().await {
            if !each_word.repeat_if(word.compare(first).is_zero()) {
                return out.emit(first, word).await;
            }
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = match std::env::args_os().nth(1) {
        Some(path) => cellsim_files::Text::read(path.as_ref())?.content,
        None => "Listen: the night is silent,\nand not a thing stirs.".into(),
    };
    let (options, input) = (Options::simulated(Machine::default(), 8), Input::files([text]));
    let outcome = Pipeline::new(&options, &input).run(&Anagrams, |first, other| {
        println!("{} {}", first.escape_ascii(), other.escape_ascii());
    });
    eprintln!("Cycles: {:?}", outcome.result?.phases);
    Ok(())
}
