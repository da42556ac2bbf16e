// Sends a file to the service, which keeps nothing.

class Refusal extends Error {
  /**
   * @param {number} status 0 when no answer came.
   * @param {any} problem
   */
  constructor(status, problem) {
    super(stringOf(problem?.detail));
    this.status = status;
    this.code = textOf(problem?.code);
    this.requestId = textOf(problem?.request_id);
  }
}

/** It lives as long as the page, and is stored nowhere. */
let token = "";

/**
 * XMLHttpRequest, since fetch does not report the progress of an upload.
 * @param {string} target
 * @param {Blob} body
 * @param {AbortSignal} signal
 * @param {(share: number) => void} onProgress
 * @returns {Promise<XMLHttpRequest>}
 */
function post(target, body, signal, onProgress) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("POST", `v1/${target}`);
    request.responseType = "blob";
    request.setRequestHeader("Content-Type", "application/octet-stream");
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.upload.onprogress = (event) => onProgress(event.total ? event.loaded / event.total : 1);
    request.onload = request.onerror = () => resolve(request);
    request.onabort = () => reject(signal.reason);
    signal.onabort = () => request.abort();
    onProgress(0);
    request.send(body);
  });
}

/**
 * Some browsers drop a refusal that comes while they are still sending.
 * @param {AbortSignal} signal
 */
async function lacksToken(signal) {
  return (await post("check", new Blob(), signal, () => {})).status === 401;
}

/**
 * @param {string} command
 * @param {Record<string, string | undefined>} parameters Empty ones are left out.
 */
function targetOf(command, parameters) {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [`${name}=${encodeURIComponent(value)}`] : []));
  return given.length > 0 ? `${command}?${given.join("&")}` : command;
}

/**
 * Throws a Refusal, or the signal's reason.
 * @param {string} target
 * @param {Blob} file
 * @param {AbortSignal} signal
 * @param {(share: number) => void} onProgress
 * @returns {Promise<Blob>}
 */
async function decode(target, file, signal, onProgress) {
  const { status, response } = await post(target, file, signal, onProgress);
  if (status === 200) return response;
  if (status === 0) throw new Refusal((await lacksToken(signal)) ? 401 : 0, null);
  // A proxy's own error page is not JSON.
  throw new Refusal(status, await new Response(response).json().catch(() => null));
}
