//! Whatever is read from a check file can be written and read again.

#![no_main]

use hashgrove::input::{Checksums, Listed, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut checksums = Checksums::new(Source::from_reader(bytes));
    while let Some(entry) = checksums.next_listed() {
        let Ok((_, Listed::Checksum(checksum))) = entry else { continue };
        let line = checksum.to_line();
        let again = Checksums::new(Source::from_reader(&line[..])).next_listed();
        let Some(Ok((_, Listed::Checksum(again)))) = again else { panic!("{again:?}") };
        assert_eq!((again.digest(), again.name()), (checksum.digest(), checksum.name()));
    }
});
