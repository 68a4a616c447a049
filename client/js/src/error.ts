/** Any refusal or failure. Match on `code`, which is the word that the command line gives for the same cause. */
export class TamanduaError extends Error {
  override readonly name = "TamanduaError";

  constructor(
    /** Such as `bad_input`, `bad_proof`, `unreachable`, `untrusted` or `insufficient_funds`. */
    readonly code: string,
    message: string,
    /** The HTTP status, if a service refused. */
    readonly status?: number,
  ) {
    super(message);
  }
}
