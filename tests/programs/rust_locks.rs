// A thread for each of Rust's ways of waiting, named after it.
use std::sync::{Arc, Condvar, Mutex, RwLock};
use std::thread::{sleep, Builder, JoinHandle};
use std::time::Duration;

fn start(name: &str, wait: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    Builder::new().name(name.into()).spawn(wait).unwrap()
}

fn main() {
    let all = Arc::new((Mutex::new(()), RwLock::new(()), Mutex::new(false), Condvar::new()));
    let held = (all.0.lock().unwrap(), all.1.write().unwrap());
    let (a, b, c, d) = (all.clone(), all.clone(), all.clone(), all.clone());
    let threads = [
        start("mutex", move || drop(a.0.lock())),
        start("read", move || drop(b.1.read())),
        start("write", move || drop(c.1.write())),
        start("condvar", move || drop(d.3.wait_while(d.2.lock().unwrap(), |done| !*done))),
    ];
    sleep(Duration::from_millis(300));
    drop(held);
    *all.2.lock().unwrap() = true;
    all.3.notify_all();
    for thread in threads {
        thread.join().unwrap();
    }
}
