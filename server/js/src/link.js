/** One WebTransport session with a server, up to its welcome. */

import { Deframer, Malformed, Tag, jsonMessage } from "./bytes.js";

/** @import { Reader } from "./bytes.js" */
/** @import { Welcome } from "./types.js" */

export const CloseCode = Object.freeze({ done: 0, malformed: 1, busy: 4, tooSlow: 5, stopping: 7 });
const VERSIONS = [1];
/** @type {number[]} */
const RETRY_CODES = [CloseCode.busy, CloseCode.tooSlow, CloseCode.stopping];
/** A browser keeps only one datagram waiting unless it is asked for more. */
const WAITING_DATAGRAMS = 64;

/** Why a client could not connect, stay connected, or get an answer. */
export class ThrongError extends Error {
  name = "ThrongError";

  /**
   * @param {string} message
   * @param {boolean} temporary whether trying again may work
   */
  constructor(message, temporary) {
    super(message);
    this.temporary = temporary;
  }
}

/**
 * Asks afresh each time, since the certificate may have been replaced.
 * @param {URL} base
 * @param {string | undefined} token
 * @param {AbortSignal} signal
 */
async function dial(base, token, signal) {
  if (!("WebTransport" in globalThis)) {
    throw new ThrongError(
      "WebTransport is missing: it needs a page on https or on localhost",
      false,
    );
  }
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(new URL("api/info", base), { headers, signal, cache: "no-store" });
  const info = await response.json();
  if (!response.ok)
    throw new ThrongError(`the server refused: ${info.error}`, response.status >= 429);

  const url = new URL(`https://${info.quic}`);
  if (["0.0.0.0", "[::]"].includes(url.hostname)) url.hostname = base.hostname;
  // A browser tries only ::1 for this name.
  if (url.hostname === "localhost") url.hostname = "127.0.0.1";
  const value = Uint8Array.from(info.cert_sha256.match(/../g), (pair) => parseInt(pair, 16));
  return new WebTransport(
    url,
    info.cert_self_made ? { serverCertificateHashes: [{ algorithm: "sha-256", value }] } : {},
  );
}

/** @param {ReadableStream<Uint8Array>} stream */
async function* messages(stream) {
  const [reader, deframer] = [stream.getReader(), new Deframer()];
  for (let read; !(read = await reader.read()).done;) {
    deframer.push(read.value);
    for (let message; (message = deframer.pop());) yield message;
  }
}

/**
 * Why a session ended.
 * @param {WebTransport} transport
 */
function ending(transport) {
  return transport.closed.then(
    ({ closeCode = 0, reason }) =>
      new ThrongError(
        `the server closed the connection: ${reason}`,
        RETRY_CODES.includes(closeCode),
      ),
    (cause) => new ThrongError(`the connection failed: ${cause.message}`, true),
  );
}

export class Link {
  #transport;
  #control;
  #requests;
  #reports;

  /**
   * @param {WebTransport} transport
   * @param {WebTransportBidirectionalStream} stream
   */
  constructor(transport, stream) {
    this.#transport = transport;
    this.#control = messages(stream.readable);
    this.#requests = stream.writable.getWriter();
    /** @type {WebTransportDatagramDuplexStream & {createWritable?: () => WritableStream}} */
    const datagrams = transport.datagrams;
    this.#reports = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    Object.assign(datagrams, {
      incomingHighWaterMark: WAITING_DATAGRAMS,
      incomingMaxBufferedDatagrams: WAITING_DATAGRAMS,
    });
  }

  /**
   * @param {URL} base
   * @param {{token?: string}} hello
   * @param {number} timeoutMs
   * @returns {Promise<{link: Link, welcome: Welcome}>}
   */
  static async open(base, hello, timeoutMs) {
    const signal = AbortSignal.timeout(timeoutMs);
    const transport = await dial(base, hello.token, signal).catch((cause) => {
      throw cause instanceof ThrongError
        ? cause
        : new ThrongError(`cannot reach ${base}: ${cause.message}`, true);
    });
    const [ended, giveUp] = [ending(transport), () => transport.close()];
    signal.addEventListener("abort", giveUp);
    try {
      await transport.ready;
      const link = new Link(transport, await transport.createBidirectionalStream());
      link.send(jsonMessage(Tag.hello, { ...hello, versions: VERSIONS }));
      const first = (await link.#control.next()).value;
      if (first) return { link, welcome: first.body.json() };
    } catch (cause) {
      if (!(cause instanceof WebTransportError)) giveUp();
    } finally {
      signal.removeEventListener("abort", giveUp);
    }
    throw signal.aborted
      ? new ThrongError(`${base} did not let the client in within ${timeoutMs} ms`, true)
      : await ended;
  }

  /**
   * Delivers what arrives until the session ends, and returns why it did.
   * @param {(tag: number, body: Reader) => void} onMessage
   * @param {(datagram: Uint8Array) => void} onDatagram
   */
  async run(onMessage, onDatagram) {
    /** @param {ReturnType<typeof messages>} stream */
    const readStream = async (stream) => {
      for await (const { tag, body } of stream) onMessage(tag, body);
    };
    const readTerrain = async () => {
      const { value } = await this.#transport.incomingUnidirectionalStreams.getReader().read();
      if (value) await readStream(messages(value));
    };
    const readDatagrams = async () => {
      const reader = this.#transport.datagrams.readable.getReader();
      for (let read; !(read = await reader.read()).done;) onDatagram(read.value);
    };
    try {
      await Promise.all([readStream(this.#control), readTerrain(), readDatagrams()]);
    } catch (cause) {
      if (
        cause instanceof Malformed ||
        cause instanceof SyntaxError ||
        cause instanceof TypeError
      ) {
        this.close(CloseCode.malformed);
        return new ThrongError(`the server broke the protocol: ${cause.message}`, false);
      }
    }
    return ending(this.#transport);
  }

  /**
   * A write fails only when the session has ended, which `run` reports.
   * @param {Uint8Array} message
   */
  send(message) {
    this.#requests.write(message).catch(() => {});
  }

  /** @param {Uint8Array} datagram */
  sendDatagram(datagram) {
    this.#reports.write(datagram).catch(() => {});
  }

  /** @param {number} closeCode */
  close(closeCode) {
    this.#transport.close({ closeCode });
  }
}
