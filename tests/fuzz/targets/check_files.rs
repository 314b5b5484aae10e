//! Whatever is read from a check file can be written and read again.

#![no_main]

use hashgrove::input::{Checksums, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for (_, checksum) in Checksums::new(Source::from_reader(bytes)).flatten() {
        let line = checksum.to_line();
        let (_, again) = Checksums::new(Source::from_reader(&line[..])).next().unwrap().unwrap();
        assert_eq!((again.digest(), again.name()), (checksum.digest(), checksum.name()));
    }
});
