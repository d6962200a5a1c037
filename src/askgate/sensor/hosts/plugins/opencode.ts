// Connects OpenCode to askgate's sensor and witness. Nothing here throws, and nothing prolongs a turn.
import { execFile } from "node:child_process"
import { readFile } from "node:fs/promises"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"

const ASKGATE = __ASKGATE__
const LEVEL = __LEVEL__
const GUIDE_NAME = "askgate-guide.md"
const GUIDE = fileURLToPath(new URL(`../${GUIDE_NAME}`, import.meta.url))
const TIME_LIMIT_MS = 30_000
const TOAST_MS = 20_000
const LATEST_MESSAGES = 200

type Output = { systemMessage?: string; hookSpecificOutput?: { additionalContext: string } }

function run(args: string[], payload: object): Promise<Output> {
  return new Promise((resolve) => {
    const all = [...args, "--hook", "opencode", "--from", LEVEL]
    const limits = { timeout: TIME_LIMIT_MS, killSignal: "SIGKILL" as const }
    const failed = (reason: string) => resolve({ systemMessage: `askgate ${args[0]} failed: ${reason}` })
    const child = execFile(ASKGATE, all, limits, (error, stdout, stderr) => {
      if (error?.code === "ENOENT" && LEVEL === "project") return resolve({}) // A teammate without askgate.
      if (error) return failed(stderr?.trim() || error.message)
      try {
        resolve(JSON.parse(stdout.trim() || "{}"))
      } catch {
        failed(stdout)
      }
    })
    child.stdin?.on("error", () => {})
    child.stdin?.end(JSON.stringify(payload))
  })
}

// Other hosts get the guide through AGENTS.md, which OpenCode reads too.
async function agentsFileHasGuide(directory: string, worktree: string) {
  const folders = [join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode"), directory]
  for (let folder = directory; folder !== worktree && folder !== dirname(folder); ) {
    folders.push((folder = dirname(folder)))
  }
  const texts = await Promise.all(folders.map((folder) => readFile(join(folder, "AGENTS.md"), "utf8").catch(() => "")))
  return texts.some((text) => text.includes("<!-- askgate:guide -->"))
}

// Without what tools read and printed, which can be large and which askgate does not look at.
function trimmed({ info, parts }: any) {
  const isNeeded = (part: any) => part.type !== "tool" || ["question", "task"].includes(part.tool)
  const bare = (part: any) => ({ ...part, state: { status: part.state?.status, input: part.state?.input } })
  return { info, parts: parts.map((part: any) => (isNeeded(part) ? part : bare(part))) }
}

export const ClarifyGate = async ({ client, directory, worktree }: any) => {
  // OpenCode does not wait for event handlers, so this keeps the calls in their order.
  let queue: Promise<unknown> = Promise.resolve()
  const parents = new Map<string, string | undefined>()
  const recalled = new Map<string, string>() // The decisions that each conversation started with.
  const commands = new Set<string>() // The sessions whose next message is the text of a command.
  const unshown = new Set<string>()
  let latest: string | undefined

  // Shows what is for the user, and resolves to what is for the model.
  function askgate(args: string[], payload: () => Promise<object>): Promise<string> {
    const done = queue
      .then(async () => run(args, { cwd: directory, ...(await payload()) }))
      .catch((error): Output => ({ systemMessage: `askgate ${args[0]} failed: ${error}` }))
      .then(async ({ systemMessage, hookSpecificOutput }) => {
        if (systemMessage) unshown.add(systemMessage)
        // A toast that is up while a conversation opens is drawn empty, and hides the next one.
        if (unshown.size && !args.includes("start") && !args.includes("prompt")) {
          const message = [...unshown].reverse().join("\n")
          unshown.clear()
          await client.tui.showToast({ body: { message, variant: "warning", duration: TOAST_MS } })
        }
        return hookSpecificOutput?.additionalContext ?? ""
      })
      .catch(() => "")
    queue = done
    return done
  }

  // A sub-agent's session belongs to the conversation that started it.
  async function conversationOf(id: string): Promise<string> {
    if (!parents.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => undefined)
      parents.set(id, found?.data?.parentID)
    }
    const parent = parents.get(id)
    return parent ? conversationOf(parent) : id
  }

  function witness(when: string, id: string, payload: object) {
    return askgate(["clarify-witness", "--when", when], async () => ({ session_id: await conversationOf(id), ...payload }))
  }

  function witnessCall(when: string, id: string, tool_use_id: string, questions: unknown, answers?: unknown) {
    return witness(when, id, { tool_use_id, tool_name: "question", tool_input: { questions }, answers })
  }

  async function lastTurns(id: string) {
    const found = await client.session.messages({ path: { id }, query: { limit: LATEST_MESSAGES } }).catch(() => undefined)
    const messages = found?.data ?? []
    const last = messages.at(-1)
    const isReply = last?.info?.role === "assistant" && !last.info.summary
    const said = isReply ? last.parts.filter((part: any) => part.type === "text").map((part: any) => part.text) : []
    return { session_id: id, messages: messages.map(trimmed), last_assistant_message: said.join("\n\n") }
  }

  return {
    config: async (config: any) => {
      const instructions: string[] = config.instructions ?? []
      const hasGuide = instructions.some((path) => path.endsWith(GUIDE_NAME))
      if (!hasGuide && !(await agentsFileHasGuide(directory, worktree))) config.instructions = [...instructions, GUIDE]
    },
    "shell.env": async (input: any, output: any) => {
      if (input?.sessionID && output?.env) output.env.OPENCODE_SESSION_ID = await conversationOf(input.sessionID)
    },
    "command.execute.before": async (input: any) => {
      commands.add(input?.sessionID)
    },
    "chat.message": async ({ sessionID }: any, { message, parts }: any) => {
      const is_command = commands.delete(sessionID)
      if ((await conversationOf(sessionID)) !== sessionID) return
      if (!recalled.has(sessionID)) {
        const start = latest ? { source: "clear", previous_session_id: latest } : { source: "startup" }
        recalled.set(sessionID, await witness("start", sessionID, start))
      }
      latest = sessionID
      const typed = parts.filter((part: any) => part.type === "text" && !part.synthetic)
      const text = await witness("prompt", sessionID, { prompt: typed.map((part: any) => part.text).join("\n"), is_command })
      const id = `${parts.at(-1)?.id}${LEVEL}`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "experimental.chat.system.transform": async (input: any, output: any) => {
      const text = recalled.get(input?.sessionID)
      if (text) output.system.push(text)
    },
    "tool.execute.after": async (input: any, output: any) => {
      if (input?.tool !== "question") return
      await witnessCall("after", input.sessionID, input.callID, input.args?.questions, output?.metadata?.answers)
    },
    event: async ({ event }: any) => {
      const { sessionID, tool, questions } = event?.properties ?? {}
      if (event?.type === "question.asked") await witnessCall("before", sessionID, tool?.callID, questions)
      if (event?.type === "session.idle" && (await conversationOf(sessionID)) === sessionID) {
        await askgate(["clarify-gate"], () => lastTurns(sessionID))
      }
    },
  }
}
