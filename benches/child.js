// The other end of `inFreshProcess`.
const [module, name, args] = process.argv.slice(2)
const result = await (await import(`./${module}.js`))[name](...JSON.parse(args))
process.stdout.write(JSON.stringify(result), () => process.exit())
