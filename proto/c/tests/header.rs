//! The header and the C# bindings must keep up with the library.

use std::path::Path;
use std::{env, fs};

fn read(path: &str) -> String {
    fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}

fn generate() -> String {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(Path::new("src/lib.rs")).generate();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);
    String::from_utf8(header).unwrap()
}

#[test]
fn the_header_is_what_cbindgen_writes() {
    if env::var_os("KRAIT_WRITE_HEADER").is_some() {
        fs::write("include/krait.h", generate()).unwrap();
    }
    assert!(
        read("include/krait.h") == generate(),
        "include/krait.h is stale: KRAIT_WRITE_HEADER=1 cargo test -p krait-c --test header"
    );
}

#[test]
fn the_c_sharp_bindings_have_every_function() {
    let (header, bindings) = (generate(), read("include/Krait.cs"));
    let code = header.lines().filter(|line| !line.starts_with("//"));
    let functions: Vec<_> =
        code.filter_map(|line| line.get(line.find("krait_")?..=line.find('(')?)).collect();
    assert!(functions.contains(&"krait_connect("));
    for function in functions {
        assert!(bindings.contains(function), "include/Krait.cs lacks {function})");
    }
}

/// The lines between the braces of the type that a line opens with `opening`, less comments.
fn members<'a>(source: &'a str, opening: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let mut lines = source.lines().map(str::trim);
    assert!(lines.any(|line| line.trim_end_matches(" {").ends_with(opening)), "there is no {opening}");
    lines.take_while(|line| !line.starts_with('}')).filter(|line| !line.starts_with(['/', '#']))
}

#[test]
fn the_c_sharp_bindings_have_every_field_in_order_and_every_value() {
    let (header, bindings) = (generate(), read("include/Krait.cs"));
    let (mut structs, mut enums) = (0, 0);
    for line in header.lines() {
        if let Some(name) = line.strip_prefix("typedef struct ").and_then(|rest| rest.strip_suffix(" {")) {
            // Each field's name, and its length if that is a number.
            let fields = |source| -> Vec<&str> {
                let fields = members(source, &format!("struct {name}")).take_while(|line| !line.is_empty());
                let names = fields.filter_map(|line| line.strip_suffix(';')?.rsplit([' ', '*']).next());
                names.filter_map(|name| name.split("[KRAIT").next()?.split("[Native").next()).collect()
            };
            assert_eq!(fields(&bindings), fields(&header), "{name}");
            structs += 1;
        } else if let Some(name) = line.strip_prefix("enum ") {
            let values = |source, opening: String, prefix: &str| -> Vec<String> {
                let values = members(source, &opening).filter(|line| line.contains(" = "));
                values.map(|line| format!("{prefix}{line}").replace('_', "").to_lowercase()).collect()
            };
            let width = if name == "KraitResult" { "int" } else { "uint" };
            let in_c_sharp = values(&bindings, format!("enum {name} : {width}"), name);
            assert_eq!(in_c_sharp, values(&header, format!("enum {name}"), ""));
            enums += 1;
        }
    }
    assert!(structs >= 13 && enums >= 5);
}
