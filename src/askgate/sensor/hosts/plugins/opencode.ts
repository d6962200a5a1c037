// Connects OpenCode to askgate's sensor and witness. Nothing here throws, and nothing prolongs a turn.
import { execFile } from "node:child_process"
import { fileURLToPath } from "node:url"

const ASKGATE = __ASKGATE__
const LEVEL = __LEVEL__
const GUIDE = fileURLToPath(new URL("../askgate-guide.md", import.meta.url))
const TIME_LIMIT_MS = 30_000
const TOAST_MS = 20_000

// Resolves to the text that the user should see, if any.
function run(args: string[], payload: object): Promise<string> {
  return new Promise((resolve) => {
    const all = [...args, "--hook", "opencode", "--from", LEVEL]
    const limits = { timeout: TIME_LIMIT_MS, killSignal: "SIGKILL" as const }
    const child = execFile(ASKGATE, all, limits, (error, stdout, stderr) => {
      if (error?.code === "ENOENT" && LEVEL === "project") return resolve("") // A teammate without askgate.
      if (error) return resolve(`askgate ${args[0]} failed: ${stderr?.trim() || error.message}`)
      try {
        resolve(stdout.trim() && JSON.parse(stdout).systemMessage)
      } catch {
        resolve(`askgate ${args[0]} failed: ${stdout}`)
      }
    })
    child.stdin?.on("error", () => {})
    child.stdin?.end(JSON.stringify(payload))
  })
}

export const ClarifyGate = async ({ client, directory }: any) => {
  // OpenCode does not wait for event handlers, so this keeps the calls in their order.
  let queue: Promise<unknown> = Promise.resolve()

  function askgate(args: string[], payload: object) {
    queue = queue
      .then(() => run(args, { cwd: directory, ...payload }))
      .catch((error) => `askgate ${args[0]} failed: ${error}`)
      .then((message) => message && client.tui.showToast({ body: { message, variant: "warning", duration: TOAST_MS } }))
      .catch(() => {})
    return queue
  }

  function witness(when: string, session_id: string, tool_use_id: string, questions: unknown, answers?: unknown) {
    const payload = { session_id, tool_use_id, tool_name: "question", tool_input: { questions }, answers }
    return askgate(["clarify-witness", "--when", when], payload)
  }

  return {
    config: async (config: any) => {
      config.instructions = [...(config.instructions ?? []), GUIDE]
    },
    "shell.env": async (input: any, output: any) => {
      if (input?.sessionID && output?.env) output.env.OPENCODE_SESSION_ID = input.sessionID
    },
    "tool.execute.after": async (input: any, output: any) => {
      if (input?.tool !== "question") return
      await witness("after", input.sessionID, input.callID, input.args?.questions, output?.metadata?.answers)
    },
    event: async ({ event }: any) => {
      const { sessionID, tool, questions } = event?.properties ?? {}
      if (event?.type === "question.asked") await witness("before", sessionID, tool?.callID, questions)
      if (event?.type === "session.idle") await askgate(["clarify-gate", `--session-id=${sessionID ?? ""}`], {})
    },
  }
}
