import { z } from "zod";

/** An issue tracker, kept in memory. Most tools take `owner` and `repo`, so it shows off argument limits. */
export function issueTracker() {
  const issues = [
    { owner: "acme", repo: "site", number: 1, title: "The footer overlaps the form", open: true },
    { owner: "acme", repo: "billing", number: 2, title: "Invoices round the wrong way", open: true },
  ];
  const within = ({ owner, repo }) =>
    issues.filter((issue) => (owner ?? issue.owner) === issue.owner && (repo ?? issue.repo) === issue.repo);
  const find = (args) => {
    const found = within(args).find((issue) => issue.number === args.number);
    if (!found) throw new Error(`There is no issue ${args.number} in ${args.owner}/${args.repo}.`);
    return found;
  };
  const repository = z.object({
    owner: z.string().meta({ description: "Who owns the repository.", examples: ["acme"] }),
    repo: z.string().meta({ description: "The repository's name.", examples: ["site"] }),
  });
  const oneIssue = repository.extend({ number: z.int().meta({ examples: [1] }) });

  const tools = [
    {
      name: "list_issues",
      description: "List the issues of a repository.",
      inputSchema: repository,
      annotations: { readOnlyHint: true },
      run: (args) => lines(within(args)),
    },
    {
      name: "create_issue",
      description: "Open an issue in a repository.",
      inputSchema: repository.extend({ title: z.string().meta({ examples: ["Add a dark theme"] }) }),
      annotations: { destructiveHint: false },
      run(args) {
        issues.push({ ...args, number: issues.length + 1, open: true });
        return lines(issues.slice(-1));
      },
    },
    {
      name: "close_issue",
      description: "Close an issue.",
      inputSchema: oneIssue,
      annotations: { destructiveHint: false, idempotentHint: true },
      run: (args) => lines([Object.assign(find(args), { open: false })]),
    },
    {
      name: "search_issues",
      description: "Search issue titles, in one repository or in all.",
      inputSchema: repository.partial().extend({ query: z.string().meta({ examples: ["the"] }) }),
      annotations: { readOnlyHint: true },
      run: (args) =>
        lines(within(args).filter(({ title }) => title.toLowerCase().includes(args.query.toLowerCase()))),
    },
    {
      name: "list_repos",
      description: "List every repository.",
      inputSchema: z.object({}),
      annotations: { readOnlyHint: true },
      run: () => [...new Set(issues.map(({ owner, repo }) => `${owner}/${repo}`))].join("\n"),
    },
  ];
  return { name: "Issue tracker", tools };
}

function lines(issues) {
  const line = ({ owner, repo, number, title, open }) =>
    `${owner}/${repo}#${number} (${open ? "open" : "closed"}) ${title}`;
  return issues.map(line).join("\n") || "No issues.";
}
