//! Alerts, and mail from jobs and from T-SQL.

use serde_json::Value;

use crate::support::*;

fn mail_settings(inbox: &Inbox) -> Vec<(&str, &str)> {
    vec![
        ("SmtpServer", inbox.address.as_str()),
        ("SmtpSecurity", "None"),
        ("MailFrom", "scaleout@example.test"),
    ]
}

#[test]
fn each_kind_of_alert_comes_once_by_mail_and_by_webhook() {
    let (mail, hook) = (Inbox::smtp(), Inbox::http());
    let address = format!("http://{}/hunter2", hook.address);
    let own = [
        ("AlertRecipients", "dba@example.test"),
        ("AlertWebhook", &address),
        ("AlertIntervalInMs", "100"),
        ("AlertWorkerAbsenceInSecs", "1"),
        ("AlertFreeDiskMB", "4000000000"),
    ];
    let settings = [&mail_settings(&mail)[..], &own].concat();
    let site = Site::new();
    let thumbprint = supply_certificate_near_its_end(&site);
    let settings = [&settings[..], &[("SSLCertThumbprint", &thumbprint)]].concat();
    hook.set_down(true);
    let mut cluster = Cluster::start(site, &settings);
    let worker = cluster.worker("a", &[]);

    cluster.run_puppet("").1.exit(1);
    cluster.apply_job(
        "overrun_after = '1s'\n[[step]]\nname = 'Load <!channel>'\npackage = 'Tests/Puppet/Puppet'",
    );
    cluster.ok("jobs start J --no-wait");
    let running = cluster.nth_puppet(2);
    mail.wait_for("Job J is overrunning");
    let step = "[[step]]\nname = 'S'\nsql = 'PRINT 1'";
    cluster.apply_job(&format!(
        "[[schedule]]\ncron = '* * * * * *'\ntime_zone = 'UTC'\n{step}"
    ));
    mail.wait_for("Job J missed its schedule");
    cluster.apply_job(step);
    running.exit(1);
    mail.wait_for("Job J failed");
    drop(worker);
    mail.wait_for("Worker a is lost");

    // What could not be delivered outlives the master.
    cluster.master.wait_to_say("cannot send alerts by Webhook");
    assert!(!cluster.master.stderr().contains("hunter2"));
    cluster.kill_master();
    hook.set_down(false);
    cluster.restart_master(&settings);
    cluster.ok("alerts test");
    for (kind, subject) in [
        ("failure", "Tests/Puppet/Puppet.dtsx failed"),
        ("failure", "Job J failed"),
        ("overrun", "Job J is overrunning"),
        ("missed_schedule", "Job J missed its schedule"),
        ("lost_worker", "Worker a is lost"),
        ("low_disk", "disk is nearly full"),
        ("certificate", "of the master is near its end"),
    ] {
        assert_contains(&mail.wait_for(subject), "RCPT TO:<dba@example.test>");
        let body: Value = serde_json::from_str(&hook.wait_for(subject)).unwrap();
        assert_eq!(body["kind"], kind);
    }
    for subject in [".dtsx failed", "Job J failed", "overrunning", "is lost"] {
        assert_eq!(hook.all_with(subject).len(), 1, "{subject}");
    }
    let failure: Value = serde_json::from_str(&hook.wait_for("Job J failed")).unwrap();
    assert_contains(failure["text"].as_str().unwrap(), "Load &lt;!channel&gt;");
}

/// Returns its thumbprint.
fn supply_certificate_near_its_end(site: &Site) -> String {
    let end = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(72);
    let end = jiff::tz::TimeZone::UTC.to_datetime(end);
    let mut request = rcgen::CertificateParams::new(["localhost".to_owned()]).unwrap();
    request.not_after = rcgen::date_time_ymd(end.year().into(), end.month() as u8, end.day() as u8);
    let key = rcgen::KeyPair::generate().unwrap();
    let pem = request.self_signed(&key).unwrap().pem();
    site.write("master/certs/own.pem", pem.clone() + &key.serialize_pem());
    let certificate = trust::Certificate::from_pem(&pem).unwrap();
    certificate.thumbprint().to_string()
}

#[test]
fn a_step_and_a_script_send_mail_in_which_text_stays_text() {
    let mail = Inbox::smtp();
    let cluster = Cluster::start(Site::new(), &mail_settings(&mail));
    cluster.apply_job("[[step]]\nname = 'S'\nmail_to = 'a@example.test'\nbody = 'By a step'");
    cluster.ok("jobs start J");
    assert_contains(&mail.wait_for("By a step"), "RCPT TO:<a@example.test>");

    let send = "DECLARE @subject nvarchar(99) = N'Late' + CHAR(10) + N'Bcc: x@example.test', @code int;
        EXEC @code = msdb.dbo.sp_send_dbmail @profile_name = 'Any', @recipients = 'a@example.test;b@example.test',
            @subject = @subject, @body = N'<b>By a script</b>', @body_format = 'html', @importance = 'High';
        SELECT @code AS code;";
    assert_eq!(cluster.sql(send)[0]["code"], 0);
    let heard = mail.wait_for("By a script");
    assert_eq!(heard.matches("RCPT TO").count(), 2);
    for expected in ["Subject: Late Bcc: x@", "text/html", "X-Priority: 1"] {
        assert_contains(&heard, expected);
    }
    assert_contains(&cluster.ok("audit"), "send mail to a@example.test, b@");

    let mut by_reader = cluster.remote("sql -Q", &cluster.token("reader"));
    by_reader.arg(send);
    assert_contains(&by_reader.finish().stderr, "needs the role operator");
    let with_query =
        "EXEC msdb..sp_send_dbmail @recipients = 'a@example.test', @query = 'SELECT 1'";
    assert_contains(&cluster.sql_error(with_query), "@query is not supported");
    mail.set_down(true);
    assert_contains(&cluster.sql_error(send), "Cannot send the mail");
}

#[test]
fn mail_and_alerts_are_off_until_they_are_set_up() {
    let cluster = Cluster::new();
    cluster.apply_job("[[step]]\nname = 'S'\nmail_to = 'a@example.test'");
    assert_contains(&cluster.call("jobs start J").exits(1), "set SmtpServer");
    cluster.call("alerts test").assert_refused("alerts are off");
    assert_eq!(cluster.ok("alerts --json"), "[]");

    let half = [("AlertRecipients", "dba@example.test")];
    let refused = cluster.site.command("master --data other", &half).finish();
    refused.assert_refused("AlertRecipients cannot be used");
}

#[test]
fn a_failure_that_its_job_does_not_wait_for_raises_an_alert() {
    let hook = Inbox::http();
    let address = format!("http://{}/", hook.address);
    let settings = [("AlertWebhook", &*address), ("AlertIntervalInMs", "100")];
    let cluster = Cluster::start(Site::new(), &settings);
    let _worker = cluster.worker("a", &[]);
    cluster.apply_job(
        "[[step]]\nname = 'S'\nsql = '''DECLARE @id bigint;
         EXEC catalog.create_execution N'Tests', N'Puppet', N'Puppet.dtsx', @execution_id = @id OUTPUT;
         EXEC catalog.start_execution @id'''",
    );

    cluster.ok("jobs start J");
    cluster.nth_puppet(1).exit(1);

    assert_contains(&hook.wait_for("Puppet.dtsx failed"), "failure");
}
