//! Networks from files.

use sim_move::Network;

use crate::{assert_refused, read};

#[test]
fn links_have_directions_capacities_and_places() {
    let text = "Site plan\n\nFrom;To;Length (m);One way;Capacity;X;Y;Notes\n\
                gate;yard;50,5;;2;;;busy\nyard;dock;30;yes;;;;\nyard;;;;1;3;-4;\ngate;;;;;0;0;\n";
    let site = Network::new().link("gate", "yard", 50.5).one_way("yard", "dock", 30.0);
    let site = site.link_capacity("gate", "yard", 2).place_capacity("yard", 1);
    assert_eq!(read(text, None), Ok(site.position("yard", 3.0, -4.0).position("gate", 0.0, 0.0)));
}

#[test]
fn distances_come_as_a_square_a_triangle_or_pairs() {
    let table =
        |back| Network::table(["a", "b", "c"], [[0., 1., 9.], [back, 0., 2.], [9., 2., 0.]]);
    for (text, back) in [
        (",a,b,c\na,0,1,9\nb,5,0,2\nc,9,2,0", 5.0),
        ("from/to,a,b,c\na,-,1,9\nb,5,-,2\nc,9,2,-", 5.0),
        (",A,B,C\na,0,1,9\nb,5,0,2\nc,9,2,0", 5.0),
        ("a,b,c,place\n0,1,9,a\n5,0,2,b\n9,2,0,c", 5.0),
        ("from,a,b,c\na,,1,9\nb,,,2", 1.0),
        ("from,to,distance\na,b,1\na,c,9\nb,c,2", 1.0),
    ] {
        assert_eq!(read(text, None), Ok(table(back)), "{text}");
    }
    let numbered = Network::table(["1", "2"], [[0.0, 7.0], [8.0, 0.0]]);
    assert_eq!(read("from,1,2\n1,0,7\n2,8,0", None), Ok(numbered));
}

#[test]
fn a_fault_names_its_row() {
    for (text, part) in [
        ("from,to,length\na,b,1\nb,a,2", "row 3: the way from `b` to `a` is given twice"),
        ("from,to,length\na,b,0", "row 2: the link from `a` to `b` needs a positive"),
        ("from,to,length\na,b,1\nB,c,1", "row 3, column `from`: `B` is also spelled `b`"),
        ("from,to,length\na,b,1\nb,,4", "row 3, column `to`: expected the name of a place"),
        ("from,to,length,capacty\na,b,1,1", "row 1, column `capacty`: the columns of this table"),
        ("from,to,length,capacity\na,b,1,0", "row 2: a capacity must be at least 1"),
        ("from,to,length,capacity\ndock,b,1,\ndoc,,,1", "row 3: there is no place `doc`; did you"),
        (",a,b\na,0,1\nb,-1,0", "row 3, column `a`: the distance from `b` to `a` cannot be -1"),
    ] {
        assert_refused::<Network>(text, part);
    }
    for text in [",a,b,c\na,0,1,\nb,5,0,2\nc,9,2,0", "from,to,distance\na,b,1\nb,c,2"] {
        let message = read::<Network>(text, None).unwrap_err();
        assert!(message.contains("no distance from `a` to `c`"), "{message}");
    }
}
