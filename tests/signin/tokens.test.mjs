// Staying signed in: refreshing, what a 401 means, and what the host is told.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { rigForFile, times } from "../support/fixtures.mjs";
import { json } from "../support/wire.mjs";
import {
  challenge,
  connected,
  gate,
  html,
  issue,
  oauthServer,
  signedIn,
  withStaleToken,
} from "../support/signin.mjs";

const rig = await rigForFile();

// Several of these wait for a token to age.
describe("tokens", { concurrency: 4 }, () => {
  test("a token with no lifetime is given none, and is used until a 401", async (t) => {
    for (const expires_in of [undefined, null, 0, -1]) {
      const { server, user } = await signedIn(t, rig, { members: { expires_in, refresh_token: undefined } });
      assert.equal((await user.heard("complete"))[0].expiresAt, undefined);
      await user.assertWorks();
      server.oauth.accessTokens.clear();
      await assert.rejects(user.read(), /Reconnect/);
      assert.equal((await user.heard()).length, 1);
    }
  });

  test("the host is given an expiry only where there is no refresh token", async (t) => {
    const { user: lasting } = await signedIn(t, rig);
    assert.equal((await lasting.heard("complete"))[0].expiresAt, undefined);
    const began = Date.now();
    const { user } = await signedIn(t, rig, { members: { expires_in: "3600", refresh_token: null } });
    const issuedAt = new Date((await user.heard("complete"))[0].expiresAt) - 3_600_000;
    assert.ok(issuedAt > began - 1000 && issuedAt < Date.now() + 1000);
  });

  test("with no stated lifetime, a 401 gets one refresh and one more try", async (t) => {
    const { server, user } = await withStaleToken(t, rig);
    await user.assertWorks();
    assert.deepEqual([server.refreshes().length, server.calls().length, await user.heard()], [1, 2, []]);

    server.on("tools/call", challenge("Bearer"));
    await assert.rejects(user.read(), /Reconnect/);
    assert.deepEqual([server.refreshes().length, server.calls().length], [2, 4]);
    assert.equal((await user.heard()).length, 1);
  });

  test("a 401 within the stated lifetime is a rejection, which the host hears once", async (t) => {
    const { server, user } = await signedIn(t, rig);
    for (const round of [1, 2]) {
      server.oauth.accessTokens.clear();
      await Promise.all(times(5, () => assert.rejects(user.read(), /revoked.*Reconnect/)));
      await assert.rejects(user.read(), /Reconnect/);
      assert.equal((await user.heard()).length, round);
      await rig.reconnect(user.account);
      await user.assertWorks();
    }
    assert.deepEqual(server.refreshes(), []);
  });

  test("a plain 403 says nothing of the sign-in", async (t) => {
    const { server, user } = await signedIn(t, rig);
    server.on("tools/call", json({ error: "Not your project" }, 403));
    await assert.rejects(user.read(), /Not your project/);
    assert.deepEqual([server.refreshes(), await user.heard()], [[], []]);
  });

  for (const [when, expiresIn, tries] of [
    ["at expiry", 1, 1],
    ["on a token that has died unannounced", undefined, 2],
  ]) {
    test(`100 calls over 10 bindings ${when} cause one refresh and no failure`, async (t) => {
      const { server, user } = await (expiresIn
        ? signedIn(t, rig, { expiresIn })
        : signedIn(t, rig, { members: { expires_in: undefined } }));
      const bindings = await Promise.all(times(10, () => rig.bind(user.account, server.url)));
      await server.expire();
      const results = await Promise.all(
        times(100, (id) => rig.call(bindings[id % 10], "get_item", { id: `${id}` })),
      );
      assert.deepEqual(
        results.map(({ status }) => status),
        Array(100).fill("ok"),
      );
      assert.deepEqual([server.refreshes().length, await user.heard()], [1, []]);
      assert.ok(server.calls().length <= 100 * tries);
    });
  }

  test("a token is refreshed before it expires, and a 401 that crosses the refresh is tried again", async (t) => {
    const { server, user } = await signedIn(t, rig, { expiresIn: 4 });
    const [call, refresh] = [gate(() => challenge("Bearer")), gate()];
    server.on("tools/call", call.reply);
    const crossing = user.read();
    await call.reached;
    server.on("tools/call", undefined);
    server.onRefresh(refresh.reply);
    server.oauth.expiresIn = 3600;
    const before = server.refreshes().length;
    await sleep(2050);

    const refreshing = user.read();
    await refresh.reached;
    call.release();
    await sleep(200);
    refresh.release();
    assert.deepEqual([(await crossing).status, (await refreshing).status], ["ok", "ok"]);
    assert.deepEqual([server.refreshes().length - before, await user.heard()], [1, []]);
  });

  test("a 401 on a token that a refresh has replaced is tried with the current one", async (t) => {
    const { server, user } = await withStaleToken(t, rig);
    const call = gate(() => challenge("Bearer"));
    server.on("tools/call", call.reply);
    const late = user.read();
    await call.reached;
    server.on("tools/call", undefined);
    server.on("/token", undefined);
    await user.assertWorks();
    call.release();
    assert.equal((await late).status, "ok");
    assert.deepEqual([server.refreshes().length, await user.heard()], [1, []]);
  });

  test("passing faults of the token endpoint never ask for a reconnect", async (t) => {
    const { server, user } = await signedIn(t, rig, { expiresIn: 1 });
    await server.expire();
    for (const fault of [
      json({ error: "invalid_grant" }, 500),
      html(502),
      json({}, 429),
      json({ error: "temporarily_unavailable" }, 400),
      html(200),
      html(403),
      (_request, _usual, res) => void res.destroy(),
    ]) {
      server.onRefresh(fault);
      await assert.rejects(user.read(), /could not be refreshed just now.*Try again later/);
    }
    assert.deepEqual(server.calls(), []);
    server.on("/token", undefined);
    await user.assertWorks();
    assert.deepEqual(await user.heard(), []);
  });

  for (const [body, status, tries] of [
    [{ error: "invalid_grant" }, 400, 1],
    [{ error: "invalid_client" }, 401, 1],
    [{ error: "invalid_request" }, 400, 3],
    [{ error_code: "refresh_token_not_found" }, 400, 3],
    [{ error: "bad_refresh_token" }, 200, 3],
  ]) {
    test(`${status} ${JSON.stringify(body)} asks for a reconnect at refusal ${tries}`, async (t) => {
      const { server, user } = await withStaleToken(t, rig);
      server.onRefresh(json(body, status));
      for (let tried = 1; tried < tries; tried++) await assert.rejects(user.read(), /Try again later/);
      assert.deepEqual(await user.heard(), []);
      await assert.rejects(user.read(), new RegExp(`${Object.values(body)[0]}.*Reconnect`));
      await assert.rejects(user.read(), /Reconnect/);
      assert.equal((await user.heard()).length, 1);
    });
  }

  test("form-encoded replies are read, with their rotated refresh tokens", async (t) => {
    const server = await oauthServer(t);
    server.on("/token", (_, usual) => {
      const { access_token, refresh_token } = usual().body;
      const body = `${new URLSearchParams({ access_token, refresh_token, token_type: "bearer" })}`;
      return { status: 200, headers: { "content-type": "application/x-www-form-urlencoded" }, body };
    });
    const user = await connected(rig, server);
    for (const count of [1, 2]) {
      server.oauth.accessTokens.clear();
      await user.assertWorks();
      assert.equal(new Set(server.refreshes().map((form) => form.refresh_token)).size, count);
    }
    assert.ok(server.to("/token").every(({ headers }) => headers.accept === "application/json"));
  });

  test("a refresh token that is not replaced is kept", async (t) => {
    const { server, user } = await withStaleToken(t, rig);
    const [first] = server.oauth.refreshTokens;
    server.onRefresh(() =>
      issue(server, { expires_in: undefined, refresh_token: "", token_type: undefined }),
    );
    await user.assertWorks();
    server.oauth.accessTokens.clear();
    await user.assertWorks();
    assert.deepEqual(
      server.refreshes().map((form) => form.refresh_token),
      [first, first],
    );
  });
});

test("a host that fails to hear of an expiry is told again, and only until it has heard", async (t) => {
  const { server, user } = await signedIn(t, rig);
  server.oauth.accessTokens.clear();
  rig.refuse.callbacks = true;
  await assert.rejects(user.read(), /Reconnect/);
  rig.refuse.callbacks = false;
  assert.deepEqual(await user.heard(), []);
  await assert.rejects(user.read(), /Reconnect/);
  await rig.restart();
  await assert.rejects(user.read(), /Reconnect/);
  assert.equal((await user.heard()).length, 1);
});

test("a rotated token is stored before it is used", async (t) => {
  const { server, user } = await withStaleToken(t, rig);
  const call = gate(() => undefined);
  server.on("tools/call", (request) => server.oauth.challenge(request) ?? call.reply());
  const reading = assert.rejects(user.read(), { message: "fetch failed" });
  await call.reached;
  await rig.kill();
  await reading;
  call.release();
  await rig.restart();
  server.oauth.accessTokens.clear();
  await user.assertWorks();
  assert.equal(server.refreshes().length, 2);
});
