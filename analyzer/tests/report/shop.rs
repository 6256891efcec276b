//! A small trace whose right figures are known by construction.

use crate::script::*;

/// Ten purchases of 1 ms CPU and 3 ms in an N+1 query, five quotes of 2 ms CPU, and a sixth that
/// waits 40 ms for a lock while a stall sleeps.
pub fn shop() -> Saved {
    let mut script = Script::new();
    let queries = format!("{EXECUTE} sql:select_price w500 }} ").repeat(6);
    let buy =
        format!("shop.Web::run{{ shop.Cart::add{{ c750 }} shop.Cart::price{{ c250 {queries} }} }}");
    (0..10).for_each(|index| script.request("buy", f64::from(index) * 10e3, &buy));
    let quote = |wait| format!("shop.Web::run{{ shop.Quote::find{{ {wait} c2000 }} }}");
    (0..5).for_each(|index| script.request("quote", 200e3 + f64::from(index) * 10e3, &quote("")));
    let sleep = "java.lang.Thread::sleep@sleep{ sleep w40000 }";
    script.request("stall", 300e3, &format!("shop.Job::nap{{ {sleep} unlock:7:40000 }}"));
    script.request("quote", 300e3, &quote("lock:7 w40000 moment"));
    script.save()
}
