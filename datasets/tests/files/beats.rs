use sectio_core::Rhythm;
use sectio_datasets::read_beats;
use serde_json::json;

use crate::through_file;

const BEATS: [f64; 5] = [0.5, 1.0, 1.5, 2.0, 2.5];

#[test]
fn positions_in_the_bar_give_bar_lines() {
    let rows =
        |rest: [&str; 5]| BEATS.iter().zip(rest).map(|(time, rest)| format!("{time:.2}{rest}\n")).collect::<String>();
    let data: Vec<_> =
        BEATS.iter().zip([3, 1, 2, 3, 1]).map(|(time, at)| json!({ "time": time, "value": at })).collect();
    let with_bars = [
        rows(["\t3\t1", "\t1\t2", "\t2\t2", "\t3\t2", "\t1\t3"]),
        rows([";3", ";1", ";2", ";3", ";1"]).replace('.', ","),
        rows([",0.3", ",1.1", ",1.2", ",1.3", ",2.1"]),
        rows([" 2", " 0", " 1", " 2", " 0"]),
        rows([" 1 0", " 1 1", " 0 0", " 1 0", " 1 1"]),
        format!("time,bar,beat\n{}", rows([",1,3", ",2,1", ",2,2", ",2,3", ",3,1"])),
        json!({ "annotations": [{ "namespace": "beat", "data": data }] }).to_string(),
    ];
    let without = [rows([""; 5]), rows([" New Point"; 5]), rows([" 1", " 2", " 3", " 4", " 5"])];
    for (texts, bars) in [(&with_bars[..], vec![1.0, 2.5]), (&without, vec![])] {
        for text in texts {
            let expected = Rhythm { beats: BEATS.to_vec(), bars: bars.clone() };
            assert_eq!(through_file(text, read_beats).unwrap().value, expected, "{text}");
        }
    }
}

#[test]
fn beats_are_sorted_and_single() {
    let read = through_file("1.0\n0.5\n1.0\n", read_beats).unwrap();
    assert_eq!((read.value.beats, read.repairs.len()), (vec![0.5, 1.0], 2));
    assert!(through_file("1.0\n", read_beats).is_err());
}
