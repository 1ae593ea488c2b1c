// A small code host, with a tool for each way in which a limit can fit or not.
const string = { type: "string" };
const repository = { owner: string, repo: string };

export function tool(name, description, readOnlyHint, required = {}, optional = {}) {
  const properties = { ...required, ...optional };
  const inputSchema = { type: "object", properties, required: Object.keys(required) };
  return { name, description, inputSchema, annotations: { readOnlyHint } };
}

export const CODE_HOST = [
  tool("list_issues", "List the issues of a repository.", true, repository),
  tool("get_issue", "Fetch one issue and its comments.", true, {
    ...repository,
    number: { type: "integer" },
  }),
  tool("create_issue", "Open an issue in a repository.", false, { ...repository, title: string }),
  tool("delete_branch", "Delete a branch for good.", false, { ...repository, branch: string }),
  tool("search_code", "Search code in one repository or in all.", true, { query: string }, repository),
  tool("get_me", "Describe the signed-in user.", true),
];
