// SPDX-License-Identifier: GPL-2.0
//! Generic, inlined and dynamically dispatched Rust, and a panic that is caught.
use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;

fn main() {
    let mut map: BTreeMap<String, Box<dyn Display>> = BTreeMap::new();
    for n in 0..3000u32 {
        let key = format!("{:x}", n.wrapping_mul(2654435761));
        if n % 2 == 0 {
            map.insert(key, Box::new(n));
        } else {
            map.insert(key, Box::new(f64::from(n).sqrt()));
        }
    }
    let mut words: Vec<String> = map.values().map(|value| value.to_string()).collect();
    words.sort_by_key(|word| word.len());
    let distinct: HashSet<&String> = words.iter().collect();
    assert!(std::panic::catch_unwind(|| words[distinct.len() + 3000].len()).is_err());
}
