//! Every download here is from a server that the test starts on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use crate::common::{Lab, Output};
use crate::import::pop909_song;
use crate::{SLMS_MARKERS, SLMS_SPLITS, first_outline, song};

const MSAF_DATA: &str = "/urinieto/msaf-data/archive/7d2b353.tar.gz";
const SONG: &str = "data/SPAM/references/song.jams";
const JAMS: &[u8] =
    br#"{"annotations": [{"namespace": "segment_open", "data": [{"time": 0, "duration": 9, "value": "A"}]}]}"#;

/// Answers each path with its bytes, and any other with 404. Gives its address.
fn serve(routes: Vec<(&'static str, Vec<u8>)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let route = routes.iter().find(|(path, _)| request[0].split(' ').nth(1) == Some(path));
            let _ = stream.write_all(&route.map_or(response("404 Not Found", b""), |(_, answer)| answer.clone()));
        }
    });
    address
}

fn response(status: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

/// A .tar.gz of files, whose headers `tamper` may change.
fn archive(files: &[(&str, &[u8])], tamper: impl Fn(&mut Header)) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, content) in files {
        let mut header = Header::new_gnu();
        // Written directly, because the library refuses to make paths that leave the archive.
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(content.len() as u64);
        tamper(&mut header);
        header.set_cksum();
        builder.append(&header, *content).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

fn offer(files: &[(&str, &[u8])]) -> Vec<u8> {
    response("200 OK", &archive(files, |_| {}))
}

fn fetch(lab: &Lab, arguments: &str, routes: Vec<(&'static str, Vec<u8>)>) -> Output {
    std::fs::create_dir_all(lab.path("tmp")).unwrap();
    let mut command = lab.command(&format!("dataset fetch {arguments} --mirror {}", serve(routes)));
    for proxy in ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"] {
        command.env_remove(proxy).env_remove(proxy.to_lowercase());
    }
    let output = command.env("TMPDIR", lab.path("tmp")).output().unwrap();
    assert_eq!(std::fs::read_dir(lab.path("tmp")).unwrap().count(), 0, "downloads are left behind");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn a_set_is_fetched_through_a_redirect_with_its_credit() {
    let lab = Lab::new();
    let files = [(SONG, JAMS), ("data/SALAMI/references/other.jams", JAMS), ("data/SPAM/features/song.json", b"{}")];
    let routes = vec![(MSAF_DATA, response("302 Found\r\nLocation: /moved", b"")), ("/moved", offer(&files))];
    let output = fetch(&lab, "spam", routes).exits(0);
    assert!(output.stdout.contains("Licence: ") && output.stdout.contains("Cite: Nieto and Bello"));
    assert_eq!(lab.files("spam"), ["spam/.sectio-written", "spam/references/song.jams"].map(|file| lab.path(file)));
}

#[test]
fn slms_and_pop909_each_join_two_archives() {
    let lab = Lab::new();
    let tables = [("s/markers_time.json", SLMS_MARKERS.as_bytes()), ("s/SLMS loose.json", SLMS_SPLITS.as_bytes())];
    let lakh = offer(&[("lmd_full/b/b2.mid", &song(16, &[])), ("lmd_full/f/ff.mid", b"unlisted")]);
    let routes =
        vec![("/m-malandro/SLMS/archive/ff5029c.tar.gz", offer(&tables)), ("/craffel/lmd/lmd_full.tar.gz", lakh)];
    fetch(&lab, "slms set", routes).exits(0);
    assert_eq!(first_outline(&lab, "b2"), "0 A 8 B 16");

    let (music, melody) = pop909_song(300);
    let labels = offer(&[("h/POP909/001/human_label1.txt", b"A4B4"), ("h/POP909/001/melody.txt", melody.as_bytes())]);
    let routes = vec![
        ("/music-x-lab/POP909-Dataset/archive/d83e6ed.tar.gz", offer(&[("p/POP909/001/001.mid", &music)])),
        ("/Dsqvival/hierarchical-structure-analysis/archive/3a8d0d0.tar.gz", labels),
    ];
    fetch(&lab, "pop909 set", routes).exits(0);
    assert_eq!(first_outline(&lab, "001"), "0 A 10 B 18");
}

#[test]
fn a_failed_download_imports_nothing() {
    let whole = archive(&[(SONG, JAMS)], |_| {});
    let without_end = |bytes: &[u8]| bytes[..bytes.len() - 4].to_vec();
    let answers = [
        (response("404 Not Found", b""), "404"),
        (without_end(&response("200 OK", &whole)), "cut off"),
        (response("200 OK", &without_end(&whole)), "cut off"),
        (response("200 OK", b"<html>Please log in</html>"), "damaged"),
        (response(&format!("302 Found\r\nLocation: {MSAF_DATA}"), b""), "redirects"),
        (offer(&[("data/README.md", b"moved")]), "none of the dataset's files"),
        (response("200 OK", &archive(&[(SONG, JAMS)], |header| header.set_size(1 << 30))), "too large"),
    ];
    for (answer, cause) in answers {
        let lab = Lab::new();
        fetch(&lab, "spam set", vec![(MSAF_DATA, answer)]).exits(1).says(cause);
        assert!(!lab.path("set").exists());
    }
}

#[test]
fn an_archive_cannot_write_outside_its_folder() {
    let lab = Lab::new();
    let outside = lab.path("SPAM/references/x.jams");
    for path in ["../../SPAM/references/x.jams", outside.to_str().unwrap()] {
        fetch(&lab, "spam set", vec![(MSAF_DATA, offer(&[(SONG, JAMS), (path, JAMS)]))])
            .exits(1)
            .says("leaves its folder");
    }
    let linking = |kind, target: std::path::PathBuf| {
        move |header: &mut Header| {
            if header.size().unwrap() == 0 {
                header.set_entry_type(kind);
                header.set_link_name(&target).unwrap();
            }
        }
    };
    lab.write("private.jams", JAMS);
    for kind in [EntryType::Symlink, EntryType::Link] {
        let linked = archive(&[(SONG, b"")], linking(kind, lab.path("private.jams")));
        fetch(&lab, "spam set", vec![(MSAF_DATA, response("200 OK", &linked))]).exits(1).says("is a link");
    }
    assert!(!lab.path("set").exists());
    let through_link = archive(&[("data", b""), (SONG, JAMS)], linking(EntryType::Symlink, lab.path("")));
    fetch(&lab, "spam set", vec![(MSAF_DATA, response("200 OK", &through_link))]).exits(0);
    assert!(!lab.path("SPAM").exists());
}
