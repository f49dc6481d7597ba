// Threads that work on maps and strings.
use std::collections::HashMap;

#[inline(never)]
fn churn() -> usize {
    let lists: HashMap<String, Vec<u32>> =
        (0..200_000).map(|i| (format!("key{}", i), vec![i; 4])).collect();
    let mut keys: Vec<&String> = lists.keys().collect();
    keys.sort();
    keys.len()
}

fn main() {
    let threads: Vec<_> = (0..4).map(|_| std::thread::spawn(churn)).collect();
    for thread in threads {
        println!("{}", thread.join().unwrap());
    }
}
