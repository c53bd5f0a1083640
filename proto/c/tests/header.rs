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
