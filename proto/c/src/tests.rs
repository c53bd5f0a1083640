//! Mistakes that a caller can make. `.ci/checks/c-library` plays real games from C and C#.

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::net::UdpSocket;
use std::ptr::{null, null_mut};

use krait_proto::SnakeId;
use krait_proto::client::{Event, Point, Scene, Snake};

use crate::boundary::{KraitResult as Code, c_text, krait_last_error, read_struct, size, write_struct};
use crate::client::*;
use crate::event::*;
use crate::game::KraitGame;
use crate::reason::KraitReason;
use crate::room_status::*;
use crate::scene::*;
use crate::sizes::Growing;

const OPTIONS: KraitOptions = KraitOptions {
    size: size::<KraitOptions>(),
    timeout_ms: 0,
    name: null(),
    token: null(),
    server_key: null(),
    skin: 0,
    spectator: 0,
    verify: 0,
    reserved: [MaybeUninit::uninit(); _],
};

fn last_error() -> String {
    // SAFETY: it always ends with a zero byte.
    unsafe { CStr::from_ptr(krait_last_error()) }.to_str().unwrap().to_owned()
}

/// A client of a port that never answers.
fn connect(options: KraitOptions) -> Result<Box<KraitClient>, Code> {
    thread_local!(static SILENT: UdpSocket = UdpSocket::bind("127.0.0.1:0").unwrap());
    let address = CString::new(SILENT.with(UdpSocket::local_addr).unwrap().to_string()).unwrap();
    let mut client = MaybeUninit::uninit();
    // SAFETY: all three pointers are valid, and the last is always written.
    unsafe {
        let code = krait_connect(address.as_ptr(), &options, Some(&mut client));
        assert_eq!(client.assume_init().is_null(), code != Code::Ok);
        (code == Code::Ok).then(|| Box::from_raw(client.assume_init())).ok_or(code)
    }
}

#[test]
fn every_null_pointer_is_an_error() {
    let client = &mut *connect(OPTIONS).unwrap();
    let out = &mut MaybeUninit::uninit();
    // SAFETY: each pointer is null or valid.
    let codes = unsafe {
        [
            krait_connect(null(), &OPTIONS, Some(out)),
            krait_connect(c"".as_ptr(), null(), Some(out)),
            krait_connect(c"".as_ptr(), &OPTIONS, None),
            krait_update(None),
            krait_steer(None, 0.0, 0),
            krait_respawn(None),
            krait_follow(None, 0),
            krait_leave(None),
            krait_send_message(Some(client), null(), 1),
            krait_next_event(Some(client), null_mut()),
            krait_status(Some(client), null_mut()),
            krait_rules(Some(client), null_mut()),
            krait_stats(Some(client), null_mut()),
            krait_scene(Some(client), 0.0, null_mut()),
            krait_snake(Some(client), 0, null_mut()),
            krait_snake_segments(None, 0, null_mut(), 0),
            krait_snake_body(None, 0, null_mut(), 0),
            krait_pellet(Some(client), 0, null_mut()),
            krait_leader(Some(client), 0, null_mut()),
            krait_minimap(Some(client), null_mut(), usize::MAX),
        ]
    };
    assert_eq!(codes, [Code::NullPointer; 20]);
    assert_eq!(last_error(), "`squares` is null");
    krait_free(None);
}

#[test]
fn bad_options_are_named() {
    for (options, code, message) in [
        (KraitOptions { size: 0, ..OPTIONS }, Code::StructSize, "`options->size` is 0"),
        (KraitOptions { skin: 64, ..OPTIONS }, Code::BadArgument, "`skin`"),
        (KraitOptions { name: c"a\x1b[2J".as_ptr(), ..OPTIONS }, Code::BadArgument, "U+001B"),
        (KraitOptions { token: c"\xff".as_ptr(), ..OPTIONS }, Code::BadArgument, "`token` is not UTF-8"),
        // An empty key is a pin that went missing, which must not mean "trust anyone".
        (KraitOptions { server_key: c"".as_ptr(), ..OPTIONS }, Code::BadArgument, "krait-server-public"),
    ] {
        assert_eq!(connect(options).err(), Some(code));
        assert!(last_error().contains(message), "{}", last_error());
    }
}

#[test]
fn bad_numbers_are_refused_and_the_client_goes_on() {
    let client = &mut *connect(OPTIONS).unwrap();
    assert_eq!(krait_steer(Some(client), f32::NAN, 0), Code::BadArgument);
    // SAFETY: each pointer is valid for its length, or is refused before it is used.
    unsafe {
        assert_eq!(krait_scene(Some(client), f32::NAN, null_mut()), Code::BadArgument);
        assert_eq!(krait_send_message(Some(client), [0; 481].as_ptr(), 481), Code::BadArgument);
        assert_eq!(krait_send_message(Some(client), null(), 0), Code::NotJoined);
    }
    assert_eq!(krait_update(Some(client)), Code::Ok);
}

#[test]
fn a_wrong_size_loses_no_event() {
    let client = &mut *connect(OPTIONS).unwrap();
    krait_leave(Some(client));
    let mut event = KraitEvent::plain(KraitEventKind::Joined);
    let mut next = |size| {
        event.size = size;
        // SAFETY: the struct is whole, and a size that overstates it is refused.
        (unsafe { krait_next_event(Some(client), &mut event) }, event.kind, event.reason)
    };
    let right = size::<KraitEvent>();
    let first = KraitEvent::FIRST_SIZE as u32;
    assert_eq!([0, first - 8, right - 1, right + 8].map(|size| next(size).0), [Code::StructSize; 4]);
    assert_eq!(next(right), (Code::Ok, KraitEventKind::Disconnected, KraitReason::Left));
    assert_eq!(next(right), (Code::Ok, KraitEventKind::None, KraitReason::Other));
}

#[test]
fn a_struct_of_the_first_release_is_filled_up_to_its_size() {
    let client = &mut *connect(OPTIONS).unwrap();
    krait_leave(Some(client));
    let mut event = KraitEvent { size: 1000, tick: 77, ..KraitEvent::plain(KraitEventKind::Joined) };
    // SAFETY: the struct is larger than its size says.
    assert_eq!(unsafe { krait_next_event(Some(client), &mut event) }, Code::Ok);
    assert_eq!((event.size, event.kind, event.tick), (1000, KraitEventKind::Disconnected, 77));
    assert_eq!(std::mem::offset_of!(KraitSnake, piece), 152);
}

#[cfg(target_pointer_width = "64")]
#[test]
fn the_first_sizes_are_those_of_the_first_header() {
    assert_eq!([KraitOptions::FIRST_SIZE, KraitStatus::FIRST_SIZE, KraitRules::FIRST_SIZE], [40, 280, 36]);
    assert_eq!([KraitScene::FIRST_SIZE, KraitLeader::FIRST_SIZE, KraitStats::FIRST_SIZE], [72, 136, 72]);
    assert_eq!([KraitEvent::FIRST_SIZE, KraitSnake::FIRST_SIZE, KraitPellet::FIRST_SIZE], [1000, 152, 32]);
    assert_eq!(KraitGame::FIRST_SIZE, std::mem::offset_of!(KraitGame, data) + crate::KRAIT_MAX_STATE_BYTES);
}

// SAFETY: it starts with its size, and is all numbers.
unsafe impl Growing for [u32; 4] {
    const FIRST_SIZE: usize = 8;
}

#[test]
fn a_struct_that_has_grown_twice_is_read_and_written_at_each_of_its_sizes() {
    for (size, read, written) in [
        (8, [8, 1, 0, 0], [8, 7, 2, 3]),
        (12, [12, 1, 2, 0], [12, 7, 7, 3]),
        (16, [16, 1, 2, 3], [16, 7, 7, 7]),
    ] {
        let mut theirs = [size, 1, 2, 3];
        // SAFETY: no size overstates the array.
        unsafe {
            assert_eq!(read_struct(&theirs, "theirs").ok(), Some(read));
            assert!(write_struct(&mut theirs, "theirs", || Ok([16, 7, 7, 7])).is_ok());
        }
        assert_eq!(theirs, written);
    }
}

#[test]
fn a_short_buffer_is_left_untouched() {
    let client = &mut *connect(OPTIONS).unwrap();
    let (mut scene, mut snake) = (Scene::default(), Snake::default());
    (snake.segments, snake.body) = (vec![Point { x: 1.0, y: 1.0 }; 3], vec![Point { x: 2.0, y: 2.0 }; 2]);
    scene.snakes = vec![snake; 2];
    client.scene_copy.take(&scene);
    let mut points = [KraitPoint { x: 0.0, y: 0.0 }; 4];
    let out = points.as_mut_ptr();
    // SAFETY: no capacity overstates the array.
    unsafe {
        assert_eq!(krait_snake_segments(Some(client), 1, out, 3), Code::Ok);
        assert_eq!(krait_snake_body(Some(client), 1, out, 4), Code::Ok);
        assert_eq!(krait_snake_body(Some(client), 2, out, 4), Code::OutOfRange);
        assert_eq!(krait_snake_body(Some(client), 0, null_mut(), 4), Code::NullPointer);
        assert_eq!(krait_minimap(Some(client), out.cast(), 32), Code::ShortBuffer);
        assert_eq!(krait_snake_segments(Some(client), 0, out, 2), Code::ShortBuffer);
    }
    assert_eq!(last_error(), "`points` has room for 2, but needs room for 3");
    assert_eq!(points.map(|point| point.x), [2.0, 2.0, 1.0, 0.0]);
}

#[test]
fn a_panic_becomes_a_code_and_retires_that_client_alone() {
    let [mut broken, mut sound] = [OPTIONS; 2].map(|options| connect(options).unwrap());
    assert_eq!(with_client(Some(&mut broken), |_| panic!("planted")), Code::Panic);
    assert_eq!(last_error(), "a bug in krait: planted");
    assert_eq!([krait_update(Some(&mut broken)), krait_update(Some(&mut sound))], [Code::Panic, Code::Ok]);
    krait_free(Some(broken));
}

#[test]
fn a_client_moves_between_threads_and_errors_stay_with_theirs() {
    let mut client = connect(OPTIONS).unwrap();
    krait_update(None);
    let code = std::thread::spawn(move || krait_steer(Some(&mut client), f32::INFINITY, 0)).join().unwrap();
    assert_eq!((code, last_error().as_str()), (Code::BadArgument, "`client` is null"));
}

#[test]
fn values_keep_their_meaning_in_c() {
    for id in [None, Some(SnakeId::default()), Some(SnakeId { slot: u32::MAX, generation: u16::MAX })] {
        assert_eq!(snake_from_c(snake_to_c(id)), id);
    }
    assert_eq!(c_text::<4>("aжж").map(|byte| byte as u8), *b"a\xd0\xb6\0");
    let event = KraitEvent::of(Event::Custom(vec![7; 480])).unwrap();
    assert_eq!((event.message_length, event.message), (480, [7; 480]));
}
