//! Tests of Windows paths and globs. All but the last run on any system.

use crate::{paths::from_windows, workspace::spelling::spell_out};

fn assert_spelled(cases: &[(&str, &str)]) {
    for &(typed, meant) in cases {
        assert_eq!(from_windows(typed), meant, "{typed}");
        assert_eq!(from_windows(meant), meant, "{meant}, spelled again");
    }
}

#[test]
fn a_drive_gets_a_capital_and_keeps_its_root() {
    assert_spelled(&[
        (r"d:\", "D:/"),
        (r"d:\Program Files/é\a.txt", "D:/Program Files/é/a.txt"),
        (r"\\?\D:\", "D:/"),
        ("/cygdrive/d/src", "D:/src"),
        ("/mnt/d", "D:/"),
    ]);
}

#[test]
fn a_share_is_never_taken_for_a_drive() {
    assert_spelled(&[
        (r"\\server\share", "//server/share"),
        (r"\\c\share\a", "//c/share/a"),
        (r"\\server\c$\a", "//server/c$/a"),
        (r"\\?\UNC\c\share\a", "//c/share/a"),
    ]);
}

#[test]
fn other_paths_change_only_their_separators() {
    assert_spelled(&[
        ("", ""),
        (r"..\a\.\b\", "../a/./b/"),
        (r"~\notes", "~/notes"),
        (r"\Users\a", "/Users/a"),
        ("c:relative", "c:relative"),
        ("a.txt:stream", "a.txt:stream"),
        ("/mnt/data/a", "/mnt/data/a"),
        ("/é/a", "/é/a"),
        ("/1/a", "/1/a"),
    ]);
}

#[test]
fn a_backslash_in_a_glob_separates_and_does_not_escape() {
    let mut globs = spell_out(&from_windows(r"c:\proj\{src,lib}\**\*.ts"), false).unwrap().globs;
    globs.sort();
    assert_eq!(globs, ["C:/proj/lib/**/*.ts", "C:/proj/src/**/*.ts"]);
}

#[cfg(windows)]
#[test]
fn paths_resolve_against_a_drive_or_a_share() {
    use std::path::Path;

    for (base, typed, meant) in [
        (r"C:\proj", r"src\..\lib", r"C:\proj\lib"),
        (r"C:\proj", r"..\..\a", r"C:\a"),
        (r"C:\proj", r"\a", r"C:\a"),
        (r"C:\proj", "/d/other", r"D:\other"),
        (r"\\server\share\proj", r"..\..\a", r"\\server\share\a"),
    ] {
        assert_eq!(crate::paths::resolve(Path::new(base), typed), Path::new(meant));
    }
}
