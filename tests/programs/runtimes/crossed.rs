// Two threads that take two mutexes in opposite orders.
use std::{sync::Mutex, thread, time::Duration};

static LEDGER: Mutex<()> = Mutex::new(());
static CATALOGUE: Mutex<()> = Mutex::new(());

fn cross(first: &Mutex<()>, second: &Mutex<()>) {
    let _first = first.lock();
    thread::sleep(Duration::from_millis(200));
    let _second = second.lock();
}

fn main() {
    thread::spawn(|| cross(&LEDGER, &CATALOGUE));
    cross(&CATALOGUE, &LEDGER);
}
