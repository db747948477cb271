// Prints "LABEL ADDRESS LINE" as subject.cpp does.
extern "C" {
    static __executable_start: u8;
}

mod shapes {
    pub trait Draw {
        fn draw(&self);
    }

    pub struct Circle;

    #[inline(always)]
    fn innermost() {
        let address: usize;
        #[cfg(target_arch = "aarch64")]
        unsafe { std::arch::asm!("adr {}, .", out(reg) address) };
        #[cfg(target_arch = "x86_64")]
        unsafe { std::arch::asm!("lea {}, [rip - 1]", out(reg) address) };
        let start = unsafe { &crate::__executable_start as *const u8 as usize };
        println!("inlined {} {}", address - start, line!() - if cfg!(target_arch = "aarch64") { 4 } else { 2 });
    }

    impl Draw for Circle {
        #[inline(never)]
        fn draw(&self) {
            innermost();
        }
    }
}

fn main() {
    shapes::Draw::draw(&shapes::Circle);
}
