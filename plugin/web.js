// What web search needs of a host: its models and their credentials. The addon chooses among them.

/** @import { Extension, Host } from "./tools.js" */

/**
 * @param {Host} host
 * @returns {Extension}
 */
export function extend(host) {
  if (host.kind === "v1") return v1(host.input.client)
  return host.kind === "v2" ? v2(host.ctx) : cli()
}

/**
 * A host lists hundreds of models, and no other can be chosen.
 * @param {{ active: boolean, tag: unknown }} model
 */
const isCandidate = ({ active, tag }) => active || tag !== undefined

/**
 * @param {any} client
 * @returns {Extension}
 */
const v1 = (client) => ({
  facts: {
    async webModels({ context }) {
      const { data } = await client.config.providers()
      if (!data) throw new Error("Cannot search: OpenCode did not list its providers.")
      const current = context.extra?.model
      /** @param {any} provider */
      const modelsOf = (provider) =>
        Object.values(provider.models).map((/** @type {any} */ model) => ({
          providerId: provider.id,
          id: model.id,
          wireId: model.api?.id,
          package: model.api?.npm,
          active: provider.id === current?.providerID && model.id === current?.id,
          tag: model.options?.websearch,
          settings: provider.options,
          headers: { ...provider.options?.headers, ...model.headers },
          catalogueUrl: model.api?.url,
          key: provider.key,
          keyVariables: provider.env,
        }))
      return data.providers.flatMap(modelsOf).filter(isCandidate)
    },
    webAccess: () => ({ host: "v1", env: process.env }),
  },
  hooks: {
    // Some SDKs send a model's unknown options to the provider, which may reject the request.
    "chat.params": (_input, output) => delete output.options?.websearch,
  },
})

/**
 * @param {any} ctx
 * @returns {Extension}
 */
const v2 = (ctx) => ({
  facts: {
    async webModels({ context: { sessionID, messageID } }) {
      const [{ data }, messages] = await Promise.all([ctx.model.list(), ctx.session.context({ sessionID })])
      const current = messages.find((/** @type {any} */ message) => message.id === messageID)?.model
      /** @param {any} model */
      const describe = (model) => ({
        providerId: model.providerID,
        id: model.id,
        wireId: model.modelID,
        package: model.package,
        active: model.providerID === current?.providerID && model.id === current?.id,
        tag: model.settings?.websearch,
        settings: model.settings,
        headers: model.headers,
      })
      return data.map(describe).filter(isCandidate)
    },
    async webAccess(_call, providerID) {
      const { data } = await ctx.provider.get({ providerID })
      const connection = await ctx.integration.connection.active(data?.integrationID ?? providerID)
      const credential = connection && (await ctx.integration.connection.resolve(connection))
      return { host: "v2", env: process.env, credential }
    },
  },
  around: {
    async websearch({ builtin }, run) {
      const ours = await run()
      if (!ours.extra?.builtin) return ours
      if (!builtin) throw new Error(ours.extra.unavailable)
      const theirs = await builtin(ours.extra.builtin)
      return { ...theirs, output: [theirs.output, ours.output].filter(Boolean).join("\n\n") }
    },
  },
})

/** @returns {Extension} */
const cli = () => ({
  facts: {
    webModels() {
      const [, providerId, id] = /^(.+?)\/(.+)$/.exec(process.env.WEBSEARCH_MODEL ?? "") ?? []
      if (!id) throw new Error("Set WEBSEARCH_MODEL to provider/model, such as anthropic/claude-haiku-5-5.")
      return [{ providerId, id, tag: "always" }]
    },
    webAccess: () => ({ host: "cli", env: process.env }),
  },
})
