// holdover:plugin
// Connects OpenCode to holdover's hook client. `holdover install opencode` rewrites this file.
// OpenCode 1.x calls `server` and 2.x calls `setup`. The desktop app runs plugins in Node, so nothing here is Bun's.
import { spawn } from "node:child_process";
import { homedir } from "node:os";

const COMMANDS = { hook: [], beforeTool: [], mcp: [] };
const NAME = "holdover";
const ASKED_FIRST = ["holdover_forget", "holdover_revise", "holdover_document"]; // They delete, overwrite or fetch.
const SHELLS = ["bash", "shell"];
const EDITORS = ["edit", "multiedit", "write", "apply_patch", "patch"];
// Their conversation is not the user's, so it is not searched for or kept.
const FOR_SUBAGENTS = ["start", "before", "tool"];
const TIMEOUT_MS = 7000; // The hook client gives up by itself a second earlier.

/** The hook client's answer, or `{}` if anything goes wrong. */
function runHook(payload) {
  return new Promise((resolve) => {
    const [program, ...args] = payload.event === "before" ? COMMANDS.beforeTool : COMMANDS.hook;
    const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    const chunks = [];
    const finish = () => {
      clearTimeout(timer);
      resolve(Buffer.concat(chunks).toString());
    };
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      finish();
    }, TIMEOUT_MS);
    child.on("error", finish).on("close", finish);
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then((output) => ({ ...JSON.parse(output) }))
    .catch(() => ({}));
}

/** An exception in a hook would fail the user's turn. */
function harmless(hook) {
  return async (...args) => {
    try {
      return await hook(...args);
    } catch {}
  };
}

/** An exception before a tool denies the call, so the only one that gets out is for the reason that `hook` gives. */
function denying(hook) {
  return async (...args) => {
    const reason = await harmless(hook)(...args);
    if (reason) throw new Error(reason);
  };
}

/** What both versions ask of holdover. `describe(id)` gives OpenCode's record of a session. */
function connect(directory, describe, show = () => {}) {
  const { XDG_DATA_HOME, OPENCODE_DB } = process.env;
  const environment = { HOME: homedir(), XDG_DATA_HOME, OPENCODE_DB };
  const parents = new Map();
  const openings = new Map(); // Asked for once: a system text that changed would void the prompt cache.
  const reminders = new Map(); // By call. Nothing can be added before one, so they wait for its result.
  const pending = new Set();
  let compactAt = 0;

  async function send(event, session, fields) {
    if (!parents.has(session)) parents.set(session, (await harmless(describe)(session))?.parentID);
    const parent = parents.get(session);
    if (parent && !FOR_SUBAGENTS.includes(event)) return {};
    const ids = parent ? { session: parent, subagent: session } : { session };
    const answer = await runHook({ event, ...ids, directory, environment, ...fields });
    if (answer.notice) harmless(show)(answer.notice);
    compactAt = answer.compactAt ?? compactAt;
    return answer;
  }

  /** `finish` waits for it. */
  function ask(event, session, fields) {
    const answer = send(event, session, fields).finally(() => pending.delete(answer));
    pending.add(answer);
    return answer;
  }

  const tell = (event, session, fields) => ask(event, session, fields).then((answer) => answer.text);

  /** Other tools, and commands that worked, start no process. */
  function hint(session, tool_name, { input, exit, output }) {
    if (tool_name === "read") return tell("tool", session, { tool_name, path: input.filePath ?? input.path });
    if (!SHELLS.includes(tool_name) || !exit) return undefined;
    return tell("tool", session, { tool_name, command: input.command, output });
  }

  function takeReminder(session, call) {
    const text = reminders.get(`${session}/${call}`);
    reminders.delete(`${session}/${call}`);
    return text;
  }

  function opening(session) {
    if (!openings.has(session)) openings.set(session, tell("start", session));
    return openings.get(session);
  }

  return {
    opening,
    knows: (session) => openings.has(session),
    compactAt: (session) => (parents.get(session) ? 0 : compactAt),
    recall: (session, fields) => opening(session).then(() => tell("prompt", session, fields)),
    /** The reason to send the agent back, if there is one. */
    async idle(session, canGoBack = false) {
      const { text, stops } = await ask("idle", session, { canGoBack });
      return stops && text;
    },
    /** The reason to deny the call, if there is one. */
    async beforeTool(session, tool_name, call, input) {
      if (!SHELLS.includes(tool_name) && !EDITORS.includes(tool_name)) return undefined;
      const { text, stops } = await ask("before", session, { tool_name, input });
      if (text && !stops) reminders.set(`${session}/${call}`, text);
      return stops && text;
    },
    async afterTool(session, tool_name, call, outcome) {
      return [takeReminder(session, call), await hint(session, tool_name, outcome)].filter(Boolean).join("\n");
    },
    takeReminder,
    compacted(session) {
      const before = openings.get(session);
      const after = tell("compacted", session).then((text) => text ?? before);
      openings.set(session, after);
    },
    finish: () => Promise.all(pending),
  };
}

function mcpServer() {
  return { type: "local", command: COMMANDS.mcp };
}

// OpenCode 1.x

async function server({ client, directory }) {
  const holdover = connect(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data,
    (message) => client.tui.showToast({ body: { message, variant: "info" } }),
  );
  const isTyped = (part) => part.type === "text" && !part.synthetic;
  const requests = new Map(); // Each session's latest message from the user, until its turn has ended.
  const replies = new Map(); // And its latest from the agent.
  let reservedTokens;
  let isLeaving = process.argv.includes("run"); // `opencode run` exits as soon as its turn has ended.

  /** Nothing is asked of OpenCode before the capture. While it quits, it answers only once `dispose` has returned. */
  async function endTurn(id) {
    const [request, reply] = [requests.get(id), replies.get(id)];
    requests.delete(id);
    replies.delete(id);
    // A session also goes idle when the user interrupts it or refuses a call, after an error, and after a summary.
    const hasFinished = reply?.finish === "stop" && !reply.error && !reply.summary;
    const text = await holdover.idle(id, Boolean(request) && hasFinished && !isLeaving);
    if (!text || isLeaving || requests.has(id)) return;
    // Without these, OpenCode would go on with its default agent, which may be allowed more.
    const { agent, model, system, tools } = request;
    const parts = [{ type: "text", text, synthetic: true }];
    const body = { agent, model, variant: model?.variant ?? request.variant, system, tools, parts };
    await client.session.promptAsync({ path: { id }, body });
  }

  const hooks = {
    config(config) {
      reservedTokens = config.compaction?.reserved;
      config.mcp = { ...config.mcp, [NAME]: { ...mcpServer(), ...config.mcp?.[NAME] } };
      // Tools are allowed by default. The last rule that matches wins, so the user's own still decide.
      const asking = Object.fromEntries(ASKED_FIRST.map((tool) => [tool, "ask"]));
      if (typeof config.permission !== "string") config.permission = { ...asking, ...config.permission };
    },

    // OpenCode stores only a command's expansion, which nobody typed.
    "command.execute.before"({ command, arguments: given }, { parts }) {
      const body = parts.find(isTyped);
      if (body) body.metadata = { ...body.metadata, holdoverCommand: `/${command} ${given}`.trim() };
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const typed = parts.filter(isTyped);
      if (typed.length) requests.set(sessionID, message);
      const text = await holdover.recall(sessionID, {
        text: typed.map((part) => part.text).join("\n\n"),
        command: typed[0]?.metadata?.holdoverCommand,
      });
      if (!text) return;
      // Parts are ordered by id, and one that lacks any of its three ids fails the turn.
      const id = `${parts.at(-1).id}h`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const outcome = { input: args, exit: result.metadata?.exit, output: result.output };
      const text = await holdover.afterTool(sessionID, tool, callID, outcome);
      if (text) result.output += `\n\n${text}`;
    },

    async "experimental.chat.system.transform"({ sessionID, model }, { system }) {
      if (!sessionID || system[0]?.startsWith("You are a title generator")) return;
      const text = await holdover.opening(sessionID);
      if (text && !system.includes(text)) system.push(text); // A second copy of this file may be loaded too.
      compactEarlier(model.limit, holdover.compactAt(sessionID), reservedTokens);
    },

    async event({ event: { type, properties } }) {
      if (type === "session.compacted") holdover.compacted(properties.sessionID);
      if (type === "session.idle") await endTurn(properties.sessionID);
      const { info } = properties;
      if (type === "message.updated" && info.role === "assistant") replies.set(info.sessionID, info);
    },

    // `opencode run` waits for this, but not for an event's handler.
    dispose() {
      isLeaving = true;
      return holdover.finish();
    },
  };
  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, harmless(hook)])),
    "tool.execute.before": denying(({ tool, sessionID, callID }, { args }) =>
      holdover.beforeTool(sessionID, tool, callID, args),
    ),
  };
}

/**
 * 1.x compacts by itself when a reserve is all that is left of the model's input limit, so this lowers the limit.
 * Asking for a summary instead would race with the next prompt, and with the exit of `opencode run`.
 */
function compactEarlier(limit, share, reservedTokens) {
  const output = Math.min(limit.output || Infinity, 32_000);
  const reserve = reservedTokens ?? Math.min(output, 20_000);
  const usual = limit.input ? limit.input - reserve : limit.context - output;
  const early = Math.ceil(limit.context * share);
  if (early > 0 && early < usual) limit.input = early + reserve;
}

// OpenCode 2.x

async function setup(ctx) {
  if (!ctx.session) return; // 1.x calls this too.
  const holdover = connect(ctx.location.directory, (sessionID) => ctx.session.get({ sessionID }));
  const compacting = new Set();
  const sentBack = new Set();
  const stop = new AbortController();
  const hook = harmless((domain, name, handler) => ctx[domain].hook(name, harmless(handler)));
  const foldedRecall = (sessionID) => `recall/${sessionID}`;

  function finishCompaction(sessionID) {
    if (compacting.delete(sessionID)) holdover.compacted(sessionID);
  }

  async function addMemory({ sessionID, system, messages }) {
    const opening = await holdover.opening(sessionID);
    if (opening) system.push({ type: "text", text: opening });
    for (const { metadata, content } of messages) {
      const recalled = metadata?.keepID ? await ctx.storage.get(foldedRecall(sessionID)) : metadata?.[NAME];
      if (recalled) content.push({ type: "text", text: `\n\n${recalled}` }); // Parts are joined with nothing between.
    }
  }

  // Without `codemode: false` the tools are offered only inside OpenCode's `execute` tool.
  await harmless(() =>
    ctx.mcp.transform((servers) => servers.set(NAME, { ...mcpServer(), codemode: false, ...servers.get(NAME) })),
  )();

  await hook("permission", "evaluate", (call) => {
    if (ASKED_FIRST.includes(call.action) && call.effect === "allow") call.effect = "ask";
  });

  // Metadata is stored with the prompt, so that every later request can repeat the same text in the same place.
  await hook("session", "prompt", async (prompt) => {
    sentBack.delete(prompt.sessionID);
    const text = await holdover.recall(prompt.sessionID, { text: prompt.prompt.text });
    if (text) prompt.metadata = { ...prompt.metadata, [NAME]: text };
  });

  const beforeTool = denying(({ sessionID, tool, id, input }) => holdover.beforeTool(sessionID, tool, id, input));
  await harmless(() => ctx.tool.hook("execute.before", beforeTool))();

  await hook("tool", "execute.after", async (event) => {
    if (event.status !== "completed") return void holdover.takeReminder(event.sessionID, event.id);
    const { input, result } = event;
    const outcome = { input, exit: result.metadata?.exit, output: result.output?.output };
    const text = await holdover.afterTool(event.sessionID, event.tool, event.id, outcome);
    if (!text) return;
    const content = typeof result.content === "string" ? [{ type: "text", text: result.content }] : result.content;
    event.result = { ...result, content: [...content, { type: "text", text: `\n\n${text}` }] };
  });

  await hook("session", "context", (request) => {
    finishCompaction(request.sessionID); // The event that says so comes too late for this request.
    return addMemory(request);
  });

  await hook("session", "compaction", async (request) => {
    compacting.add(request.sessionID);
    await addMemory(request); // The request for a summary can use the prompt cache too.
    // A prompt that is still unanswered gets folded into the summary's message, and loses its metadata there.
    const last = request.messages.findLast((message) => message.role !== "system");
    await ctx.storage.set(foldedRecall(request.sessionID), last?.metadata?.[NAME] ?? "");
  });

  await hook("session", "experimental.idle", async ({ sessionID }) => {
    const text = await holdover.idle(sessionID, !sentBack.has(sessionID));
    if (text) {
      sentBack.add(sessionID);
      return void (await ctx.session.synthetic({ sessionID, text }));
    }
    const share = holdover.compactAt(sessionID);
    if (share && (await shareInUse(ctx, sessionID)) >= share) await ctx.session.compact({ sessionID });
  });

  // One service runs the plugin once for each folder, and not all events say which folder they are about.
  harmless(async () => {
    for await (const { type, data } of ctx.event.subscribe({ signal: stop.signal })) {
      if (!holdover.knows(data?.sessionID)) continue;
      if (type === "session.compaction.ended") finishCompaction(data.sessionID);
      if (type === "session.execution.interrupted" || type === "session.execution.failed") {
        compacting.delete(data.sessionID);
        holdover.idle(data.sessionID); // The idle hook follows only a turn that succeeded.
      }
    }
  })();

  return async () => {
    stop.abort();
    await holdover.finish();
  };
}

/** How much of its context window the newest reply took, or 0 if there has been none since the last compaction. */
async function shareInUse(ctx, sessionID) {
  const messages = await ctx.session.context({ sessionID });
  const { type, tokens, model } = messages.findLast((each) => ["assistant", "compaction"].includes(each.type));
  if (type === "compaction") return 0;
  const { data: models } = await ctx.model.list();
  const { limit } = models.find((each) => each.id === model.id && each.providerID === model.providerID);
  const used = tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write;
  return limit.context ? used / limit.context : 0;
}

export default { id: NAME, server, setup };
