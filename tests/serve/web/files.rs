//! What the public address serves, and what it does not.

use std::fs;

use super::*;

#[test]
fn without_the_page_it_says_how_to_build_it_and_serves_it_once_it_is_there() {
    let (folder, krait) = serve("");
    assert!(fetch(&krait, "GET /", "").contains("tools/web/build"));
    eventually("the warning", || folder.read("log").contains("tools/web/build").then_some(()));
    fs::create_dir(folder.path("page")).unwrap();
    fs::write(folder.path("page/index.html"), "<p>hello").unwrap();
    let answer = fetch(&krait, "GET /?name=Ada", "");
    let policy = format!("connect-src 'self' https://{}\r\n", krait.web);
    for part in ["200 OK", "text/html", "default-src 'none'", &policy, "nosniff", "<p>hello"] {
        assert!(answer.contains(part), "{part} is not in {answer}");
    }
}

#[test]
fn no_private_route_and_no_file_outside_the_root_is_reachable() {
    let (folder, krait) = serve("");
    fs::create_dir_all(folder.path("page/.git")).unwrap();
    for file in ["page/index.html", "page/.env", "page/.git/config"] {
        fs::write(folder.path(file), SECRET).unwrap();
    }
    #[cfg(unix)]
    for (target, link) in [("../secret", "page/link"), ("..", "page/up"), ("../secret", "page/packed.gz")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    let (headers, absolute) =
        (format!("authorization: Bearer {SECRET}\r\naccept-encoding: gzip\r\n"), folder.path("secret"));
    let private = ["/metrics", "/healthz", "/stats.json", "/admin/players", "/dashboard/live/0"];
    let outside = [
        "/../secret",
        "/%2e%2e/secret",
        "/..%2fsecret",
        "/..%5csecret",
        "/link",
        "/up/secret",
        "/up",
        "/packed",
    ];
    let odd = [
        "/.env",
        "/.git/config",
        "/%00",
        "/index.html/x",
        &format!("/{}", absolute.display()),
        &"/x".repeat(4000),
    ];
    for path in [&private[..], &outside, &odd].concat() {
        let answer = fetch(&krait, &format!("GET {path}"), &headers);
        assert!(answer.starts_with("HTTP/1.1 404") && !answer.contains(SECRET), "{path}: {answer}");
    }
    assert!(fetch(&krait, "POST /admin/drain", &headers).starts_with("HTTP/1.1 405"));
    assert_eq!(krait.json("/stats.json")["draining"], false);
}

#[test]
fn browsers_are_told_an_address_that_they_can_reach_and_never_one_that_is_not_an_address() {
    let told = |krait: &Krait, host: &str| fetch(krait, "GET /connect.json", &format!("host: {host}\r\n"));
    let (_folder, krait) = serve("");
    assert!(told(&krait, "localhost:81").contains(r#""url":"https://127.0.0.1:81/webtransport""#));
    assert!(told(&krait, "arena.example:82").contains("https://arena.example:82/webtransport"));
    let answer = told(&krait, "x;script-src *");
    assert!(answer.contains(r#""webtransport":null"#) && !answer.contains("x;"), "{answer}");

    let (_folder, krait) = serve("browsers.trusted_proxies = ['127.0.0.1']");
    let port = krait.web.rsplit(':').next().unwrap();
    assert!(told(&krait, "arena.example").contains(&format!("https://arena.example:{port}/webtransport")));
    let (_folder, krait) = serve("browsers.webtransport_address = 'quic.example:443'");
    assert!(told(&krait, "arena.example").contains("https://quic.example:443/webtransport"));
    let (_folder, krait) = serve("browsers.webtransport = false");
    assert!(told(&krait, "arena.example").contains(r#""webtransport":null"#));
}
