// The timed loop of search.mjs. It runs inside the stand-in host.

export async function repeat(host, binding, count, method, argument) {
  using session = await host.openSession(binding);
  for (let made = 0; made < count; made++) await session[method](argument);
}
