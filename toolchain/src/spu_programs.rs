//! The SPU programs that a PowerPC program loads.

use crate::read_elf;
use cellsim_core::exec::Image;
use cellsim_core::process::Host;
use std::sync::{Arc, Mutex, PoisonError};

/// A program that makes ever new ones has only its latest kept.
const MOST_KEPT: usize = 64;

type Prepare = Box<dyn Fn(&mut Image) + Send + Sync>;

/// A [`Host`] without input or output. It reads each SPU program once, and gives one [`Image`] for
/// all its copies.
#[derive(Default)]
pub struct SpuPrograms {
    known: Mutex<Vec<(Vec<u8>, Arc<Image>)>>,
    prepare: Option<Prepare>,
}

impl SpuPrograms {
    /// `prepare` may add to each new image, such as the text of its sources.
    pub fn with(prepare: impl Fn(&mut Image) + Send + Sync + 'static) -> SpuPrograms {
        SpuPrograms { known: Mutex::default(), prepare: Some(Box::new(prepare)) }
    }
}

impl Host for SpuPrograms {
    fn read_spu_program(&self, elf: &[u8]) -> Result<Arc<Image>, String> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, image)) = known.iter().find(|(bytes, _)| bytes == elf) {
            return Ok(Arc::clone(image));
        }
        let mut image = read_elf("the SPU program", elf).map_err(|error| error.to_string())?;
        // It comes without a file's name, so it takes that of its source.
        let main = image.symbol("main").and_then(|main| image.line_at(main)?.written.clone());
        image.name = main.map_or(image.name, |place| place.file.name.clone());
        let is_copy = |own: &&Arc<Image>| {
            (own.entry, &own.sections, &own.lines) == (image.entry, &image.sections, &image.lines)
        };
        let image = known.iter().map(|(_, own)| own).find(is_copy).cloned().unwrap_or_else(|| {
            self.prepare.iter().for_each(|prepare| prepare(&mut image));
            Arc::new(image)
        });
        if known.len() == MOST_KEPT {
            known.remove(0);
        }
        known.push((elf.into(), Arc::clone(&image)));
        Ok(image)
    }
}
