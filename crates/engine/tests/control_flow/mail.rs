use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use model::MessageType;
use model::executor::Verdict::{Failed, Succeeded};

use crate::harness::*;
use crate::parts::*;

fn send(server: &str, to_recipient: &str, data: &str, parts: &[String]) -> (Ran, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let data = format!("<SendMailTaskData SMTPServer='{{Mail}}' From='etl@example.com' {data}");
    let parts = [
        manager(
            "SMTP",
            "Mail",
            &format!("SmtpServer={address};{server}"),
            &[],
        ),
        manager("FILE", "Body", r"D:\Data\Body.txt", &[]),
        text("Body", "From a variable"),
        with_data("Microsoft.SendMailTask", "M", &data, parts),
    ];
    thread::scope(|scope| {
        let server = scope.spawn(|| serve_mail(&listener, to_recipient));
        let ran = Disk::with(&["Body.txt", "Rows.csv"]).run("", &parts);
        // Releases a server that the package never called.
        drop(
            TcpStream::connect(address)
                .unwrap()
                .shutdown(Shutdown::Both),
        );
        (ran, server.join().unwrap())
    })
}

#[test]
fn a_message_has_its_recipients_text_and_attachments() {
    let data = r"To='a@example.com; Bea &lt;b@example.com>;' CC='c@example.com' BCC='d@example.com'
        Priority='High' MessageSource='Loaded.'><Attachments FileName='d:\data\ROWS.csv' />
        </SendMailTaskData>";
    let subject = [property("Subject", r#""Run of " + @PackageName"#)];
    let (ran, heard) = send("UseWindowsAuthentication=True", "250 ok", data, &subject);
    ran.assert(Succeeded, "M");
    for expected in [
        "MAIL FROM:<etl@example.com>",
        "RCPT TO:<b@example.com>",
        "RCPT TO:<d@example.com>",
        "To: a@example.com, Bea <b@example.com>",
        "Cc: c@example.com",
        "Subject: Run of Nightly",
        "X-Priority: 1",
        "\nLoaded.\n",
    ] {
        assert!(heard.contains(expected), "{expected} in {heard}");
    }
    // The name is spelled as on the disk or, on Windows, as in the package.
    let attachment = "filename=\"rows.csv\"";
    assert!(heard.to_lowercase().contains(attachment), "{heard}");
    assert!(!heard.contains("Bcc"), "{heard}");
}

#[test]
fn the_text_may_come_from_a_variable_or_a_file() {
    for (kind, source, expected) in [
        ("Variable", "User::Body", "\nFrom a variable\n"),
        ("FileConnection", "{Body}", "\nBody.txt\n"),
    ] {
        let data =
            format!("To='a@example.com' MessageSourceType='{kind}' MessageSource='{source}' />");
        let (_, heard) = send("", "250 ok", &data, &[]);
        assert!(heard.contains(expected), "{heard}");
    }
}

#[test]
fn nothing_is_sent_where_something_is_wrong() {
    let missing = [property("FileAttachments", r#""D:\\Data\\none""#)];
    for (server, reply, to, parts, cause) in [
        ("", "550 no relay", "a@example.com", &[][..], "no relay"),
        ("EnableSsl=True", "250 ok", "a@example.com", &[], "STARTTLS"),
        (
            "",
            "250 ok",
            "nobody",
            &[],
            "nobody is not an e-mail address",
        ),
        ("", "250 ok", "a@example.com", &missing, "cannot read"),
    ] {
        let (ran, heard) = send(server, reply, &format!("To='{to}' />"), parts);
        ran.assert(Failed, "M");
        ran.assert_says(MessageType::Error, cause);
        assert!(!heard.contains("DATA"), "{heard}");
    }
}
