//! Which names and lines draw something, and which look alike. ICU's tables are the second opinion.

use std::collections::HashSet;

use icu_properties::props::{
    DefaultIgnorableCodePoint, EmojiPresentation, GeneralCategoryGroup, GraphemeExtend,
};
use icu_properties::{CodePointMapData, CodePointSetData, props};
use krait_proto::Name;
use krait_proto::message::bot_name;
use krait_proto::text::{MAX_CHAT_CHARS, is_control, make_plain};

/// Letters and symbols by their category, which fonts leave empty.
const EMPTY_GLYPHS: [char; 6] = ['\u{2800}', '\u{303f}', '\u{fffc}', '\u{13441}', '\u{13442}', '\u{1d159}'];

const REAL_NAMES: [&str; 24] = [
    "Ada",
    "ada",
    "A da",
    "Adá",
    "Zoë O'Neil",
    "Nguyễn",
    "Ζωή",
    "Змея",
    "李小龍",
    "さくら",
    "ざくら",
    "김민준",
    "محمد",
    "علی\u{200c}رضا",
    "שָׂרָה",
    "लक्ष्मी",
    "ශ්\u{200d}රී",
    "สมศักดิ์",
    "⠁⠀⠃",
    "👩\u{200d}👩\u{200d}👧",
    "👍🏽",
    "🇳🇿",
    "1\u{fe0f}\u{20e3}",
    "🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn of_category(group: GeneralCategoryGroup) -> impl Iterator<Item = char> {
    let ranges = CodePointMapData::<props::GeneralCategory>::new().iter_ranges_for_group(group);
    ranges.flatten().filter_map(char::from_u32)
}

fn with_property<P: props::BinaryProperty>() -> impl Iterator<Item = char> {
    CodePointSetData::new::<P>().iter_ranges().flatten().filter_map(char::from_u32)
}

/// All that Unicode says has no glyph of its own, but for what a name may not hold at all.
fn unseen() -> impl Iterator<Item = char> {
    // The signs that span a number are format characters with a glyph.
    let signs: HashSet<char> = with_property::<props::PrependedConcatenationMark>().collect();
    with_property::<DefaultIgnorableCodePoint>()
        .chain(of_category(GeneralCategoryGroup::Format).filter(move |c| !signs.contains(c)))
        .chain(of_category(GeneralCategoryGroup::SpaceSeparator))
        .chain(EMPTY_GLYPHS)
        .filter(|&c| !is_control(c))
}

#[test]
fn a_name_that_draws_nothing_becomes_the_default_and_such_a_line_becomes_empty() {
    for c in unseen().chain(of_category(GeneralCategoryGroup::NonspacingMark)) {
        for text in [format!("{c}"), format!("{c} \u{200d}{c}\u{3164}")] {
            assert_eq!(name(&text), Name::default(), "{}", text.escape_unicode());
            assert_eq!(make_plain(&text, MAX_CHAT_CHARS), "", "{}", text.escape_unicode());
        }
    }
    assert_eq!(make_plain(&("\u{200b}".repeat(MAX_CHAT_CHARS) + "cut off"), MAX_CHAT_CHARS), "");
}

#[test]
fn every_letter_digit_and_emoji_is_a_name() {
    let attached = |&c: &char| {
        use props::GraphemeClusterBreak as Break;
        let kind = CodePointMapData::<Break>::new().get(c);
        // These are only parts of a syllable.
        CodePointSetData::new::<GraphemeExtend>().contains(c)
            || [Break::V, Break::T, Break::Prepend].contains(&kind)
    };
    let unseen: HashSet<char> = unseen().collect();
    let letters = of_category(GeneralCategoryGroup::Letter).filter(|c| !unseen.contains(c) && !attached(c));
    for c in
        letters.chain(of_category(GeneralCategoryGroup::Number)).chain(with_property::<EmojiPresentation>())
    {
        assert_eq!(name(&c.to_string()).as_str(), c.to_string(), "{}", c.escape_unicode());
    }
}

#[test]
fn real_names_and_emoji_sequences_are_kept_whole() {
    for text in REAL_NAMES {
        assert_eq!((name(text).as_str(), make_plain(text, MAX_CHAT_CHARS).as_str()), (text, text));
    }
}

#[test]
fn names_that_show_the_same_have_one_appearance() {
    for (one, other) in [
        ("Zoë", "Zoe\u{308}"),
        ("ệ", "e\u{302}\u{323}"),
        ("김", "\u{1100}\u{1175}\u{11b7}"),
        ("Ada", "A\u{200b}d\u{ad}a"),
        ("Ada", "A\u{200a}da"),
        ("Ada", "\u{410}d\u{430}"),
        ("Bill", "BiII"),
        ("Adder bot 1", "Adder  \u{2060} bot\u{a0}l"),
        ("Adder bot 1", "Adder\u{2800}bot\u{3164}1"),
        ("❤", "❤\u{fe0f}"),
    ] {
        assert_eq!(name(one).appearance(), name(other).appearance(), "{one} and {other}");
    }
    for c in unseen() {
        assert_eq!(name(&format!("{c}Ada {c}L{c}")).appearance(), "Ada L", "{}", c.escape_unicode());
    }
}

#[test]
fn names_that_people_can_tell_apart_differ_in_appearance() {
    let numbered = (0..2000).flat_map(|number| [name(&format!("Snake {number}")), bot_name(number)]);
    let mut seen = HashSet::new();
    for name in REAL_NAMES.map(name).into_iter().chain(numbered) {
        assert!(seen.insert(name.appearance()), "{name}");
    }
}
