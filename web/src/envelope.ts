import type { ErrorCode, Replies, Requests } from "./generated/verbs.js";

export type { ErrorCode, Replies, Requests };
export type VerbName = keyof Requests;

interface Header {
  contract_version: string;
  command: string;
  timestamp: string;
  correlation_id: string;
}

export interface Success<V extends VerbName> extends Header {
  success: true;
  error_code: null;
  data: Replies[V];
}

export interface Failure extends Header {
  success: false;
  error_code: ErrorCode;
  data: { message: string; [detail: string]: unknown };
}

/** The reply of every verb. Test `success` to narrow `data`. */
export type Envelope<V extends VerbName = VerbName> = Success<V> | Failure;

/** A failure that the component could not report itself. */
export function failure(contractVersion: string, verb: string, code: ErrorCode, message: string): Failure {
  const random = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0"));
  return {
    contract_version: contractVersion,
    command: `orchestrator-api.${verb}`,
    timestamp: new Date().toISOString().replace("Z", "000+00:00"),
    correlation_id: `corr-${random.join("")}`,
    success: false,
    error_code: code,
    data: { message },
  };
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
