//! A login with a ticket from a KDC of the test's own.

#![cfg(feature = "kerberos")]
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use scaleout_mssql::{Connection, Session, Target, Until};
use testserver::{SYSADMIN, TestServer, realm};

#[test]
fn a_ticket_logs_in_to_a_server_that_only_a_name_chooses() {
    realm::in_realm(log_in);
}

fn log_in(server: &TestServer) {
    let (port, until) = (server.port(), Until::default());
    let target = |name: &str| Target::for_server(name, "SSISDB", Duration::from_secs(60)).unwrap();
    let refusal = |host| {
        Session::open(&target(&format!("{host},{port}")), &until)
            .err()
            .unwrap()
            .to_string()
    };
    assert!(refusal("localhost").contains("kinit"));
    realm::get_ticket();
    assert!(refusal("127.0.0.1").contains("MSSQLSvc/127.0.0.1"));

    let who = "CONCAT(SUSER_SNAME(), ' in ', DB_NAME())";
    let expected = format!("{SYSADMIN} in SSISDB");
    for name in [&format!("localhost,{port}"), r"localhost\NIGHT"] {
        let mut session = Session::open(&target(name), &until).unwrap();
        session.run(&format!("PRINT {who}")).unwrap();
        assert_eq!(session.take_remarks().0[0].text, expected);
        let mut connection = Connection::open(&target(name), &until).unwrap();
        let row = connection.block_on(&until, async |client| {
            Ok(client
                .simple_query(format!("SELECT {who}"))
                .await?
                .into_row()
                .await?)
        });
        assert_eq!(row.unwrap().unwrap().get(0), Some(&*expected));
    }
}
