//! SQL Server Browser, which gives a named instance's port, as in [MC-SQLR].

use std::io;

use tokio::net::UdpSocket;

pub const PORT: u16 = 1434;
const ONE_INSTANCE: u8 = 0x04;
const ANSWER: u8 = 0x05;

/// A request for any other instance gets no answer. Nor do the first `lost` that come.
pub async fn serve(
    socket: std::net::UdpSocket,
    instance: String,
    port: u16,
    lost: usize,
) -> io::Result<()> {
    let socket = UdpSocket::from_std(socket)?;
    let text = format!(
        "ServerName;TEST;InstanceName;{instance};IsClustered;No;Version;15.0.2000.5;tcp;{port};;"
    );
    let answer = [
        &[ANSWER][..],
        &(text.len() as u16).to_le_bytes(),
        text.as_bytes(),
    ]
    .concat();
    let mut request = [0; 64];
    for count in 0.. {
        let (length, client) = socket.recv_from(&mut request).await?;
        if let [ONE_INSTANCE, name @ .., 0] | [ONE_INSTANCE, name @ ..] = &request[..length]
            && name.eq_ignore_ascii_case(instance.as_bytes())
            && count >= lost
        {
            socket.send_to(&answer, client).await?;
        }
    }
    Ok(())
}
