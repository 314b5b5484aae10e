//! Ranges, dense hits, progress and cancelling.

use std::io;
use std::ops::ControlFlow::{Break, Continue};

use hashgrove::{Error, Hash, Nonces, Target, Template};

use crate::oracle::{assert_refused, nonces};
use common::devices;

fn template(width: usize) -> Template {
    Template::new(Hash::BLAKE3, &[9; 40], 32, width).unwrap()
}

#[test]
fn a_range_may_end_at_the_last_nonce() {
    for (width, last) in [(4, u32::MAX.into()), (8, u64::MAX)] {
        let template = template(width);
        for device in devices() {
            for range in [(last - 2..).into(), (last - 2..=last).into(), Nonces::counted(last - 2, 3)] {
                let hits = device.find_all(template.search(&Target::leading_zeros(0)).nonces(range));
                assert_eq!(nonces(hits), [last - 2, last - 1, last]);
                assert_eq!(device.hash_nonces(&template, range).unwrap().count(), 3);
            }
            let itself = Target::below(template.digest(last).unwrap().as_bytes());
            assert_eq!(device.find_lowest(template.search(&itself).nonces(last..)).unwrap(), None);
        }
    }
}

#[test]
fn a_range_that_would_wrap_is_refused() {
    for device in devices() {
        for (width, range, words) in [
            (4, Nonces::counted(u32::MAX.into(), 2), "runs to nonce 4294967296, but the last is 4294967295"),
            (4, (1 << 32..).into(), "the last is 4294967295"),
            (8, Nonces::counted(u64::MAX, 2), "runs to nonce 18446744073709551616"),
            (8, std::ops::Range { start: 9, end: 3 }.into(), "cannot wrap"),
        ] {
            assert_refused(device.hash_nonces(&template(width), range), words);
            assert_refused(device.find_lowest(template(width).search(&Target::leading_zeros(0)).nonces(range)), words);
        }
    }
    assert_refused(template(4).digest(1 << 32), "past this template's last");
}

#[test]
fn an_empty_range_holds_nothing() {
    for device in devices() {
        assert_eq!(device.hash_nonces(&template(4), 5..5).unwrap().count(), 0);
        assert_eq!(device.find_lowest(template(4).search(&Target::leading_zeros(0)).nonces(5..5)).unwrap(), None);
    }
}

#[test]
fn more_digests_than_memory_are_an_error() {
    for device in devices() {
        for range in [Nonces::from(..), (0..1 << 50).into()] {
            assert!(matches!(device.hash_nonces(&template(8), range), Err(Error::OutOfMemory { .. })));
        }
    }
}

#[test]
fn no_hit_is_dropped_when_every_nonce_is_one() {
    for device in devices() {
        for count in [4095, 4096, 4097, 20_000] {
            let hits = device.find_all(template(4).search(&Target::leading_zeros(0)).nonces(Nonces::counted(7, count)));
            assert!(nonces(hits).into_iter().eq(7..7 + count), "{count} on {device:?}");
        }
    }
}

#[test]
fn progress_rises_from_nothing_to_the_whole_range() {
    for device in devices() {
        let template = template(4);
        let mut reports = Vec::new();
        let search = template.search(&Target::below(&[0])).nonces(1000..51_000).on_progress(|progress| {
            reports.push((progress.done, progress.total));
            Continue(())
        });
        assert_eq!(device.find_lowest(search).unwrap(), None);
        assert_eq!((reports[0], reports[reports.len() - 1]), ((0, 50_000), (50_000, 50_000)));
        assert!(reports.is_sorted());
    }
}

#[test]
fn an_endless_search_stops_at_a_hit_a_cancel_or_the_callers_error() {
    let template = template(8);
    for device in devices() {
        let endless = template.search(&Target::below(&[0]));
        let cancelled = endless.on_progress(|progress| if progress.done > 0 { Break(()) } else { Continue(()) });
        assert!(matches!(device.find_all(cancelled), Err(Error::Cancelled)));

        let mut given = Vec::new();
        let easy = || template.search(&Target::leading_zeros(10));
        let result = device.find_each(easy(), |hit| {
            given.push(hit);
            Err(io::Error::from(io::ErrorKind::BrokenPipe).into())
        });
        assert!(matches!(result, Err(Error::Io(_))));
        assert_eq!(given, [device.find_lowest(easy()).unwrap().unwrap()]);
    }
}
