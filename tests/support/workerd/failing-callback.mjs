// Runs inside the stand-in host.

/** Fails the host's next callback with `message`. */
export function failNextCallback(host, message) {
  host.admit = () => {
    delete host.admit;
    throw new Error(message);
  };
}
