set -eu
. ./tools.sh

tools='[{"type": "function", "function": {"name": "find_product", "description": "Look up a product.",
  "parameters": {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]}}}]'
messages=$(jq -n --arg question "$1" '[{role: "user", content: $question}]')

while :; do
  message=$(
    jq -n --argjson messages "$messages" --argjson tools "$tools" '{model: "gpt-4.1", $messages, $tools}' |
      curl -fsS "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" --json @- |
      jq -e '.choices[0].message'
  )
  call=$(printf %s "$message" | jq -e '.tool_calls[0]') || break
  result=$(find_product "$(printf %s "$call" | jq -r '.function.arguments | fromjson | .sku')")
  messages=$(jq -n --argjson messages "$messages" --argjson message "$message" --argjson call "$call" --arg result "$result" \
    '$messages + [$message, {role: "tool", tool_call_id: $call.id, content: $result}]')
done
printf %s "$message" | jq -r .content
