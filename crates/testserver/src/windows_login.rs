//! Windows logins: NTLM version 2 as in [MS-NLMP], and with the feature `kerberos` a ticket.
//!
//! An account of any domain stands for the login of the same name, and has the same password.

use encoding_rs::UTF_16LE;
use hmac::{Hmac, KeyInit, Mac};
use md4::{Digest, Md4};
use md5::Md5;
use model::sql::Message;
use tds::Progress;

use crate::session::refusal;
use crate::{PASSWORD, Result};

const SIGNATURE: &[u8] = b"NTLMSSP\0";
const NEGOTIATE: u8 = 1;
const CHALLENGE: u8 = 2;
const AUTHENTICATE: u8 = 3;

/// Unicode, NTLM, and a domain's name and details.
const OWN_FLAGS: u32 = 0x0081_0205;
/// Signing, sealing, their keys and strengths: granted if asked for, though TDS uses none.
const GRANTED_FLAGS: u32 = 0xE008_8030;

#[derive(Default)]
pub struct Acceptor {
    challenge: Option<[u8; 8]>,
}

impl tds::Acceptor for Acceptor {
    fn step(&mut self, token: &[u8]) -> Result<Progress> {
        let kind = token.strip_prefix(SIGNATURE).and_then(<[u8]>::first);
        let progress = match (kind, self.challenge.take()) {
            (Some(&NEGOTIATE), None) => self.challenge(token),
            (Some(&AUTHENTICATE), Some(challenge)) => verify(token, challenge),
            #[cfg(feature = "kerberos")]
            (None, None) => accept_ticket(token),
            _ => None,
        };
        progress.ok_or_else(untrusted)
    }
}

fn untrusted() -> Message {
    refusal(
        18452,
        "Login failed. The login is from an untrusted domain.",
    )
}

impl Acceptor {
    fn challenge(&mut self, negotiate: &[u8]) -> Option<Progress> {
        const HEADER_BYTES: usize = 48;
        let asked = u32::from_le_bytes(*negotiate.get(12..)?.first_chunk()?);
        let challenge = self
            .challenge
            .insert(*uuid::Uuid::new_v4().as_bytes().last_chunk()?);
        let name = utf16("TEST");
        // The domain's name, the computer's, and the end of the list.
        let pair = |id| [&[id, 0, name.len() as u8, 0][..], &name].concat();
        let details = [pair(2), pair(1), vec![0; 4]].concat();
        let pointer = |bytes: &[u8], at: usize| {
            let length = bytes.len() as u8;
            [length, 0, length, 0, at as u8, 0, 0, 0]
        };
        let reply = [
            SIGNATURE,
            &[CHALLENGE, 0, 0, 0],
            &pointer(&name, HEADER_BYTES),
            &(OWN_FLAGS | asked & GRANTED_FLAGS).to_le_bytes(),
            challenge,
            &[0; 8],
            &pointer(&details, HEADER_BYTES + name.len()),
            &name,
            &details,
        ];
        Some(Progress {
            reply: reply.concat(),
            user: None,
        })
    }
}

/// The response begins with a digest of the challenge and of its own rest, keyed by the password.
fn verify(message: &[u8], challenge: [u8; 8]) -> Option<Progress> {
    let field = |at: usize| {
        let [low, high, _, _, offset @ ..] = *message.get(at..)?.first_chunk::<8>()?;
        let rest = message.get(u32::from_le_bytes(offset) as usize..)?;
        rest.get(..u16::from_le_bytes([low, high]).into())
    };
    let (response, domain, user) = (field(20)?, field(28)?, field(36)?);
    let user = UTF_16LE.decode_without_bom_handling(user).0.into_owned();
    let (proof, rest) = response.split_at_checked(16)?;
    let key = digest(
        &Md4::digest(utf16(PASSWORD)),
        &utf16(&user.to_uppercase()),
        domain,
    )?;
    (digest(&key, &challenge, rest)? == proof).then_some(Progress {
        reply: Vec::new(),
        user: Some(user),
    })
}

fn digest(key: &[u8], first: &[u8], second: &[u8]) -> Option<Vec<u8>> {
    let keyed = Hmac::<Md5>::new_from_slice(key).ok()?;
    Some(
        keyed
            .chain_update(first)
            .chain_update(second)
            .finalize()
            .into_bytes()
            .to_vec(),
    )
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[cfg(feature = "kerberos")]
fn accept_ticket(token: &[u8]) -> Option<Progress> {
    use libgssapi::context::{SecurityContext, ServerCtx};
    let mut context = ServerCtx::new(None);
    let reply = context.step(token, None).ok()??.to_vec();
    let principal = context.source_name().ok()?.to_string();
    Some(Progress {
        reply,
        user: Some(principal.split_once('@')?.0.to_owned()),
    })
}
