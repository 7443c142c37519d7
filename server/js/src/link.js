/** One connection to a server, over whichever transport works, up to its welcome. */

import { Deframer, Malformed, Tag, jsonMessage } from "./bytes.js";
import { CloseCode, ThrongError } from "./error.js";
import { openWebSocket } from "./websocket.js";
import { openWebTransport } from "./webtransport.js";

/** @import { Reader } from "./bytes.js" */
/** @import { Transport, Welcome } from "./types.js" */

/**
 * The protocol's channels, on one transport.
 * @typedef {object} Carrier
 * @property {Transport} name
 * @property {ReadableStream<Uint8Array>} control
 * @property {() => Promise<ReadableStream<Uint8Array> | undefined>} terrain
 * @property {ReadableStream<Uint8Array>} datagrams
 * @property {(bytes: Uint8Array) => void} send
 * @property {(bytes: Uint8Array) => void} sendDatagram
 * @property {(code: number) => void} close
 * @property {Promise<ThrongError>} ended
 */

const VERSIONS = [1];
/** Where UDP is blocked nothing answers, so WebTransport gets only this share of an attempt. */
const WEBTRANSPORT_SHARE = 0.3;

/**
 * Asks afresh each time, since the certificate may have been replaced.
 * @param {URL} base
 * @param {string | undefined} token
 * @param {Transport | undefined} transport
 * @param {number} timeoutMs
 * @param {AbortSignal} signal
 */
async function dial(base, token, transport, timeoutMs, signal) {
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(new URL("api/info", base), { headers, signal, cache: "no-store" });
  const info = await response.json();
  if (!response.ok)
    throw new ThrongError(`the server refused: ${info.error}`, response.status >= 429);

  if (transport === "websocket") return openWebSocket(base, signal);
  if (transport === "webtransport") return openWebTransport(base, info, signal);
  const patience = AbortSignal.timeout(Math.ceil(timeoutMs * WEBTRANSPORT_SHARE));
  return openWebTransport(base, info, patience).catch(() => openWebSocket(base, signal));
}

/** @param {ReadableStream<Uint8Array>} stream */
async function* messages(stream) {
  const [reader, deframer] = [stream.getReader(), new Deframer()];
  for (let read; !(read = await reader.read()).done;) {
    deframer.push(read.value);
    for (let message; (message = deframer.pop());) yield message;
  }
}

export class Link {
  #control;

  /** @param {Carrier} carrier */
  constructor(carrier) {
    this.carrier = carrier;
    this.#control = messages(carrier.control);
  }

  /**
   * @param {URL} base
   * @param {{token?: string}} hello
   * @param {Transport | undefined} transport
   * @param {number} timeoutMs
   * @returns {Promise<{link: Link, welcome: Welcome}>}
   */
  static async open(base, hello, transport, timeoutMs) {
    const signal = AbortSignal.timeout(timeoutMs);
    const late = new ThrongError(`${base} did not let the client in within ${timeoutMs} ms`, true);
    const carrier = await dial(base, hello.token, transport, timeoutMs, signal).catch((cause) => {
      if (signal.aborted) throw late;
      throw cause instanceof ThrongError
        ? cause
        : new ThrongError(`cannot reach ${base}: ${cause.message}`, true);
    });
    const giveUp = () => carrier.close(CloseCode.done);
    signal.addEventListener("abort", giveUp);
    try {
      const link = new Link(carrier);
      carrier.send(jsonMessage(Tag.hello, { ...hello, versions: VERSIONS }));
      const first = (await link.#control.next()).value;
      if (first) return { link, welcome: first.body.json() };
    } catch (cause) {
      if (isNonsense(cause)) giveUp();
    } finally {
      signal.removeEventListener("abort", giveUp);
    }
    throw signal.aborted ? late : await carrier.ended;
  }

  /**
   * Delivers what arrives until the connection ends, and returns why it did.
   * @param {(tag: number, body: Reader) => void} onMessage
   * @param {(datagram: Uint8Array) => void} onDatagram
   */
  async run(onMessage, onDatagram) {
    /** @param {ReturnType<typeof messages>} stream */
    const readStream = async (stream) => {
      for await (const { tag, body } of stream) onMessage(tag, body);
    };
    const readTerrain = async () => {
      const stream = await this.carrier.terrain();
      if (stream) await readStream(messages(stream));
    };
    const readDatagrams = async () => {
      const reader = this.carrier.datagrams.getReader();
      for (let read; !(read = await reader.read()).done;) onDatagram(read.value);
    };
    try {
      await Promise.all([readStream(this.#control), readTerrain(), readDatagrams()]);
    } catch (cause) {
      if (isNonsense(cause)) {
        this.carrier.close(CloseCode.malformed);
        return new ThrongError(`the server broke the protocol: ${cause.message}`, false);
      }
    }
    return this.carrier.ended;
  }
}

/**
 * Whether it was the bytes that failed, and not the transport.
 * @param {unknown} cause
 * @returns {cause is Error}
 */
function isNonsense(cause) {
  return cause instanceof Malformed || cause instanceof SyntaxError || cause instanceof TypeError;
}
