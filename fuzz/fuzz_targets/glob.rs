//! A glob is refused or spelled out as a bounded list, and repairs never lose a plain glob.
#![no_main]

use opencode_native_tools::workspace::{Wild, spelling::spell_out};

libfuzzer_sys::fuzz_target!(|typed: &str| {
    let [strict, lenient] = [false, true].map(|lenient| spell_out(typed, lenient).ok().map(|spelled| spelled.globs));
    for globs in [&strict, &lenient].into_iter().flatten() {
        assert!(globs.len() <= 1024);
        for segment in globs.iter().take(2).flat_map(|glob| glob.split('/')) {
            let Ok(wild) = Wild::glob(segment) else { continue };
            let is_own_match = wild.matches(segment.as_bytes());
            assert!(is_own_match || segment.contains(['[', '\\']), "{segment:?} does not match itself");
        }
    }
    if let (Some(strict), Some(lenient)) = (strict, lenient)
        && !typed.contains(['[', '\\'])
    {
        for glob in strict.iter().filter(|glob| !glob.is_empty()) {
            assert!(lenient.binary_search(glob).is_ok(), "{glob:?} is not among {lenient:?}");
        }
    }
});
