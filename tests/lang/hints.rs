//! Reading, writing and combining hints.

use warmline::hint::{ALL, Hint, Slot, catalogue, format_list, parse_list, replace_slot};

#[test]
fn the_catalogue_is_in_the_order_of_the_kinds() {
    for (kind, info) in ALL.iter().zip(catalogue()) {
        assert_eq!(serde_json::to_value(kind).unwrap(), info.name);
    }
}

#[test]
fn a_list_is_written_as_it_is_read() {
    for text in ["default", "l2_persist(0)", "ld_nc, l1_no_allocate, l2_evict_last(0.625), l2_prefetch(256), st_cs"] {
        assert_eq!(format_list(&parse_list(text).unwrap()), text);
    }
}

#[test]
fn only_what_one_instruction_can_carry_is_combined() {
    for allowed in
        ["ld_nc, l1_bypass", "ld_cs, l2_evict_first", "l1_evict_last, st_wt", "volatile, l2_prefetch(64), l2_persist"]
    {
        assert!(parse_list(allowed).is_ok(), "{allowed}");
    }
    for refused in [
        "ld_ca, ld_cs",
        "ld_lu, ld_nc",
        "st_cg, st_wb",
        "st_cs, volatile",
        "l2_evict_first, volatile",
        "l2_disable, l2_persist",
        "ld_nc, ld_nc",
    ] {
        assert!(parse_list(refused).unwrap_err().message.ends_with("cannot be combined"), "{refused}");
    }
}

#[test]
fn a_control_keeps_the_hints_that_it_does_not_own() {
    let choose = |list, slot, choice: Option<&str>| {
        format_list(&replace_slot(&parse_list(list).unwrap(), slot, choice.map(|name| Hint::parse(name).unwrap())))
    };
    assert_eq!(
        choose("ld_cs, l2_persist(0.5), st_cs", Slot::L1, Some("l1_bypass")),
        "l1_bypass, l2_persist(0.5), st_cs"
    );
    assert_eq!(choose("ld_cs, l2_persist(0.5), st_cs", Slot::L2, None), "ld_cs, st_cs");
    assert_eq!(
        choose("l2_evict_last, st_cs, l2_prefetch(64)", Slot::L1, Some("volatile")),
        "l2_prefetch(64), volatile"
    );
}
