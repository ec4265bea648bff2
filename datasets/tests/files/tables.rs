use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sectio_core::Segmentation;

use crate::{annotations, sections};

fn read(content: impl AsRef<[u8]>) -> (Segmentation, Vec<String>) {
    let mut read = annotations(content).unwrap();
    (read.value.annotators.remove(0).levels.remove(0).segments, read.repairs.iter().map(ToString::to_string).collect())
}

#[test]
fn every_way_to_save_a_table_gives_the_same_sections() {
    let clean = "0\t12.5\tintro\n12.5\t75.25\tthème à 2\n75.25\t90\tB\n";
    let expected = sections(&[0.0, 12.5, 75.25, 90.0], &["intro", "thème à 2", "B"]);
    let variants = [
        clean.to_owned(),
        clean.replace('\t', "   "),
        clean.replace('\t', ","),
        clean.replace('\t', ", "),
        clean.replace('\t', ";").replace('.', ","),
        clean.replace('\t', " ").replace('.', ","),
        clean.replace('\t', " ").replace("thème à 2", "\"thème à 2\""),
        clean.replace('\t', ", ").replace("intro", "\"intro\""),
        clean.replace('\n', "\r\n\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("\tB", "\t\tB"),
        clean.replace("12.5", "1.25e+01").replace("75.25", "1:15.25"),
        clean.replace("intro\n", "intro\n\\\t100.0\t800.0\n"),
        format!("\u{FEFF}{clean}"),
        format!("My song, take 2\n\n{clean}"),
        format!("My song\nStart time (s)\tEnd time (s)\tSection\n{clean}"),
        format!("start\tend\tlabel\n[s]\t(m:ss)\ttext\n{clean}"),
        format!("start\tend\tlabel\n-\t-\t\n{clean}"),
        clean.replace('è', "e\u{300}"),
        format!("Time After Time\n{clean}"),
        format!("Time Machine\n{clean}"),
        format!("Anfang\tEnde\tTeil\n{clean}"),
        format!("start end label\n{}", clean.replace('\t', " ")),
        format!("start time end time label\n{}", clean.replace('\t', " ")),
        ",label,end,start\n0,intro,12.5,0\n1,thème à 2,75.25,12.5\n2,B,90,75.25\n".to_owned(),
        "0.0 intro\n12.5 thème à 2\n75.25 B\n90 end".to_owned(),
        "0\t0\tintro\n12.5\t12.5\tthème à 2\n75.25\t75.25\tB\n90\t90\t\n".to_owned(),
        "0,12.5,intro\n12.5,62.75,thème à 2\n75.25,14.75,B\n".to_owned(),
        "0,1,12.5,intro\n12.5,2,62.75,thème à 2\n75.25,3,14.75,B\n".to_owned(),
        "TIME,VALUE,DURATION,LABEL\n0,1,12.5,intro\n12.5,2,62.75,thème à 2\n75.25,3,14.75,B\n".to_owned(),
    ];
    for variant in variants {
        assert_eq!(read(&variant).0, expected, "{variant}");
    }
    let utf16: Vec<u8> = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), (expected, vec![]));
}

#[test]
fn a_bare_list_of_times_has_no_labels() {
    for list in ["0\n12.5\n30.25\n", "0\n12,5\n30,25\n", "0,000\n12,500\n30,250\n", "time\n0,0\n12,5\n30,25\n"] {
        assert_eq!(read(list).0, Segmentation::unlabelled(vec![0.0, 12.5, 30.25]).unwrap(), "{list}");
    }
    assert_eq!(read("0,12\n12,30\n").0.boundaries(), [0.0, 12.0, 30.0]);
    assert_eq!(read("time,label\n0,1\n12,2\n30,1\n").0.labels(), ["1", "2"]);
    assert_eq!(read("5,120.5\n120.5,130.5\n").0.boundaries(), [5.0, 120.5, 130.5]);
    assert_eq!(read("5,120.5\n").0.boundaries(), [5.0, 120.5]);
    assert_eq!(read("0 10 A\n").0, sections(&[0.0, 10.0], &["A"]));
}

#[test]
fn slips_are_repaired_and_listed() {
    for (text, repair) in [
        ("0 0 Z\n0 10 A\n10 20 B\n", "line 1: the segment `Z` has no length"),
        ("0 Silence\n0 A\n10 B\n20 End\n", "line 1: the segment `Silence` has no length"),
        ("0 10 A\n10 20 B\n20 19.985 silence\n", "line 3: the segment `silence` has no length"),
        ("0 9.996 A\n10 20 B\n", "line 2: a gap of 4 ms"),
        ("0 10.003 A\n10 20 B\n", "line 2: an overlap of 3 ms"),
        ("10 20 B\n0 10 A\n", "line 2: rows out of order"),
        ("-0.01 10 A\n10 20 B\n", "line 1: a start before zero"),
        ("0 A\n10 B\n20 C\n", "line 3: the last time was taken as the end"),
    ] {
        let (found, repairs) = read(text);
        assert_eq!(found, sections(&[0.0, 10.0, 20.0], &["A", "B"]), "{text}");
        assert!(repairs.len() == 1 && repairs[0].starts_with(repair), "{repairs:?}");
    }
}

#[test]
fn a_long_gap_has_no_label_and_case_is_merged() {
    let (found, repairs) = read("0 10 Verse\n15 20 verse\n20 30 verse\n");
    assert_eq!(found, sections(&[0.0, 10.0, 15.0, 20.0, 30.0], &["Verse", "-", "Verse", "Verse"]));
    assert_eq!(repairs.len(), 2);
}

#[test]
fn what_is_unclear_is_an_error_with_file_and_line() {
    for (text, cause) in [
        (&b"0 14 A\n10 20 B\n"[..], "line 2: the segment starts at 10 s"),
        (b"0,10,A\r\n\r\n10,soon,B\r\n20,30,C\r\n", "line 3: column 2 has `soon`"),
        (b"zero 10 A\n10 20 B\n", "line 1: column 1 has `zero`"),
        (b"0.o A\n10 B\n20 end\n", "line 1: column 1 has `0.o`"),
        (b"0 10 A\n10 nan B\n20 30 C\n", "line 2: column 2 has `nan`"),
        (b"0,10,A\n#REF!,20,B\n20,30,C\n", "line 2: column 1 has `#REF!`"),
        (b"#N/A,A\n10,B\n20,end\n", "line 1: column 1 has `#N/A`"),
        (b"start_ms,end_ms\n0,9000\n", "line 1: the unit is `ms`"),
        (b"start,end\n[ms],[ms]\n0,9000\n", "line 2: the unit is `ms`"),
        (b"0,10,\"A\n10,20,B\n", "line 1: a quotation mark"),
        (b"0,1\n12,2\n30,1\n", "line 1: `0,1` could be one time"),
        (b"0 441000 A\n", "line 1: 441000 is not a time"),
        (b"0 10 A\n10 20 th\xE8me\n", "line 2: this is not UTF-8"),
    ] {
        let error = annotations(text).unwrap_err().to_string();
        assert!(error.contains(&format!("song.txt, {cause}")), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn any_table_gives_sections_or_an_error_that_names_the_file(text in "(([0-9]{1,2}|start|end|é|[-.:\"#])?[,; \t\r\n]?){0,30}") {
        match annotations(&text) {
            Ok(read) => prop_assert_eq!(read.value.annotators[0].levels.len(), 1),
            Err(error) => prop_assert!(error.to_string().contains("song.txt")),
        }
    }
}
