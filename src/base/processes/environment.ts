import { devNull } from 'node:os';

const modelCredentials = new RegExp(
  '^(AWS_|BEDROCK_|OPENAI_|AZURE_OPENAI_|ANTHROPIC_|CLAUDE_CODE_OAUTH_|HUGGING_?FACE|HF_.*TOKEN|' +
    '(GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|MISTRAL|COHERE|CO|GROQ|OPENROUTER|TOGETHER|FIREWORKS|DEEPSEEK|XAI|OLLAMA|LITELLM)_API_KEY$)',
  'i',
);
/** Variables through which a program could talk to the editor, or to this process. */
const hostChannels = /^(VSCODE_|ELECTRON_|NODE_CHANNEL_|NODE_UNIQUE_ID$)/i;

/** Our environment without the channels to the editor. Credentials stay. */
export function inheritedEnvironment(): Record<string, string> {
  const environment: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value === undefined || hostChannels.test(name)) continue;
    // The editor's helper for git passwords cannot work without the variables left out above.
    if (name === 'GIT_ASKPASS' && process.env.VSCODE_GIT_ASKPASS_MAIN) continue;
    environment[name] = value;
  }
  return environment;
}

/**
 * The environment for a user's tool: ours, without the model's credentials. `extra` is added last, so an agent file
 * can hand a variable back. It prevents accidents and is no sandbox: the program can read whatever the user can.
 */
export function userEnvironment(extra: Record<string, string> = {}): Record<string, string> {
  const environment = Object.fromEntries(
    Object.entries(inheritedEnvironment()).filter(([name]) => !modelCredentials.test(name)),
  );
  // Left alone, an AWS SDK would go on to find the same credentials in ~/.aws or in the instance's metadata.
  const noFallback = {
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  return { ...environment, ...noFallback, ...extra };
}
