// Rust gives every thread a small sigaltstack, on which it reports a stack overflow and aborts.
use std::{env, process::Command, ptr, thread};

#[no_mangle]
#[inline(never)]
fn work_in_rust() {
    let mut value = 1u64;
    for _ in 0..40_000_000 {
        value = unsafe { ptr::read_volatile(&value) }.wrapping_mul(3);
    }
    assert_ne!(value, 0);
}

#[inline(never)]
fn recurse(depth: u64) -> u64 {
    let frame = [depth; 32];
    if depth == u64::MAX {
        return 0;
    }
    recurse(depth + 1) + unsafe { ptr::read_volatile(&frame) }[1]
}

fn main() {
    if env::args().nth(1).as_deref() == Some("overflow") {
        println!("{}", thread::spawn(|| recurse(0)).join().unwrap());
        return;
    }
    let workers: Vec<_> = (0..3).map(|_| thread::spawn(work_in_rust)).collect();
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    println!("expect samples work_in_rust");
    println!("panic caught: {}", thread::spawn(|| panic!("on purpose")).join().is_err());

    let child = Command::new(env::current_exe().unwrap()).arg("overflow").output().unwrap();
    assert!(String::from_utf8_lossy(&child.stderr).contains("has overflowed its stack"));
    println!("child: {:?}", std::os::unix::process::ExitStatusExt::signal(&child.status));
}
