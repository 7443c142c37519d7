/** How a connection fails or ends. */

export const CloseCode = Object.freeze({ done: 0, malformed: 1, busy: 4, tooSlow: 5, stopping: 7 });
/** @type {number[]} */
const RETRY_CODES = [CloseCode.busy, CloseCode.tooSlow, CloseCode.stopping];

/** Why a client could not connect, stay connected, or get an answer. */
export class ThrongError extends Error {
  name = "ThrongError";

  /**
   * @param {string} message
   * @param {boolean} temporary whether trying again may work
   * @param {string} [resume] if a cursor was refused, the one from which to go on
   */
  constructor(message, temporary, resume) {
    super(message);
    this.temporary = temporary;
    this.resume = resume;
  }
}

/**
 * @param {number} code
 * @param {string | undefined} reason
 */
export const closedBy = (code, reason) =>
  new ThrongError(`the server closed the connection: ${reason}`, RETRY_CODES.includes(code));
