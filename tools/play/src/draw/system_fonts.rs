//! Letters from the fonts that are installed, for those that the game's own font lacks.
//!
//! macroquad reads every outline of a font as it loads it, and a Chinese font has tens of thousands. This reads one
//! at a time.

use ab_glyph::{Font, FontRef, VariableFont};
use fontdb::{Database, FaceInfo, ID, Style, Weight};

/// The most pixels along a picture's side.
const MAX_SIDE: f32 = 2048.0;

/// One letter at one size, in the display's pixels.
pub struct Picture {
    /// White RGBA, row by row from the top.
    pub pixels: Vec<u8>,
    pub size: [u16; 2],
    /// From the pen on the baseline to the top left corner.
    pub offset: [f32; 2],
    pub advance: f32,
}

pub struct SystemFonts {
    database: Database,
    /// Those that look most like the game's font come first.
    faces: Vec<ID>,
    /// The places in `faces` of those that have had a letter. They are asked first, since there may be thousands.
    in_use: Vec<usize>,
    has_missed: bool,
}

impl SystemFonts {
    /// It opens every font file, which can take seconds.
    pub fn load() -> Self {
        let mut database = Database::new();
        database.load_system_fonts();
        Self::of(database)
    }

    fn of(database: Database) -> Self {
        // Apple's font of last resort claims every letter, and draws a sign for its script.
        let mut faces: Vec<&FaceInfo> =
            database.faces().filter(|face| !face.post_script_name.contains("LastResort")).collect();
        faces.sort_by_key(|&face| {
            let (name, weight) = (&face.post_script_name, face.weight.0.abs_diff(Weight::BOLD.0));
            (face.style != Style::Normal, face.monospaced, name.contains("Serif"), weight, name)
        });
        let faces = faces.into_iter().map(|face| face.id).collect();
        Self { database, faces, in_use: Vec::new(), has_missed: false }
    }

    /// `None` if no font has an outline for the letter. `em` is the font's size in pixels.
    pub fn picture(&mut self, letter: char, em: f32) -> Option<Picture> {
        let found = self.in_use.iter().copied().chain(0..self.faces.len()).find_map(|place| {
            let draw = |data: &[u8], index| rasterise(data, index, letter, em);
            Some((place, self.database.with_face_data(self.faces[place], draw)??))
        });
        let code = u32::from(letter);
        let Some((place, picture)) = found else {
            if !std::mem::replace(&mut self.has_missed, true) {
                eprintln!("no installed font has U+{code:04X}, so it and others like it show as boxes");
            }
            return None;
        };
        if let Err(at) = self.in_use.binary_search(&place) {
            self.in_use.insert(at, place);
            eprintln!(
                "using the font {:?} for U+{code:04X}",
                self.database.face(self.faces[place])?.post_script_name
            );
        }
        Some(picture)
    }
}

fn rasterise(data: &[u8], index: u32, letter: char, em: f32) -> Option<Picture> {
    let mut font = FontRef::try_from_slice_and_index(data, index).ok()?;
    let id = Some(font.glyph_id(letter)).filter(|id| id.0 != 0)?;
    // A variable font may start at its thinnest.
    font.set_variation(b"wght", Weight::BOLD.0.into());
    let per_unit = em / font.units_per_em()?;
    let outline = font.outline_glyph(id.with_scale(font.height_unscaled() * per_unit))?;
    let bounds = outline.px_bounds();
    let [width, height] =
        [bounds.width(), bounds.height()].map(|side| (1.0..=MAX_SIDE).contains(&side).then_some(side as u16));
    let (width, height) = (width?, height?);
    let mut pixels = [255, 255, 255, 0].repeat(usize::from(width) * usize::from(height));
    outline.draw(|x, y, cover| pixels[(y * u32::from(width) + x) as usize * 4 + 3] = (cover * 255.0) as u8);
    let advance = font.h_advance_unscaled(id) * per_unit;
    Some(Picture { pixels, size: [width, height], offset: [bounds.min.x, bounds.min.y], advance })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn installed(files: &[&[u8]]) -> SystemFonts {
        let mut database = Database::new();
        files.iter().for_each(|file| database.load_font_data(file.to_vec()));
        SystemFonts::of(database)
    }

    fn names_in_use(fonts: &SystemFonts) -> Vec<&str> {
        let name =
            |&place: &usize| fonts.database.face(fonts.faces[place]).unwrap().post_script_name.as_str();
        fonts.in_use.iter().map(name).collect()
    }

    #[test]
    fn a_letter_comes_from_the_most_alike_font_that_has_it() {
        use dejavu::{sans, sans_mono, serif};
        let mut fonts =
            installed(&[sans_mono::bold(), b"no font", serif::bold(), sans::regular(), sans::bold()]);
        assert!(fonts.picture('a', 20.0).is_some());
        assert_eq!(names_in_use(&fonts), ["DejaVuSans-Bold"]);
        // Only the monospaced font has the symbols of APL.
        assert!(fonts.picture('⍝', 20.0).is_some());
        assert_eq!(names_in_use(&fonts), ["DejaVuSans-Bold", "DejaVuSansMono-Bold"]);
        assert!(fonts.picture('李', 20.0).is_none() && installed(&[]).picture('a', 20.0).is_none());
    }

    #[test]
    fn a_picture_stands_on_the_baseline_at_the_size_asked_for() {
        let mut fonts = installed(&[dejavu::sans::bold()]);
        // A capital is 0.73 em high, and this one is a solid bar.
        let Picture { pixels, size: [width, height], offset, advance } = fonts.picture('I', 100.0).unwrap();
        assert_eq!((height, offset[1], advance.round()), (73, -73.0, 37.0));
        assert!(pixels[usize::from(width * 30 + width / 2) * 4 + 3] > 250);
        assert!(fonts.picture('I', 60_000.0).is_none());
    }
}
