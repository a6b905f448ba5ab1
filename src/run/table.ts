// The whole way from a table in memory to its changes.
import { drawnAgainstKnown } from "../analysis/drawn.ts";
import type { Updater } from "../methods/method.ts";
import type { Settings } from "../options.ts";
import { type Planned, planTable } from "../plan/index.ts";
import { holdToBounds, place, type Results, resultsOf } from "../study/changes.ts";
import { flaggedRows, rowNamer, type Study, studyOf } from "../study/study.ts";
import type { Filled } from "../table/frame.ts";
import type { Table } from "../table/table.ts";
import { completeFrame } from "./frame.ts";
import { completeInParts } from "./parts.ts";
import { buildReport, type Report, Tally } from "./report.ts";
import { estimateFlops, withSession } from "./session.ts";

export interface Outcome extends Results {
  report: Report;
  study: Study;
  /** Of the study's frame. */
  filled: Filled;
  updaters?: () => Updater[];
}

export const studyOfPlanned = (planned: Planned): Study =>
  studyOf(planned.plan, planned.survey.whole!.cells, {}, planned);

export const understand = async (table: Table, settings: Settings): Promise<Study> =>
  studyOfPlanned(await planTable(table, table.names, settings, { threads: settings.threads }));

export interface Completing {
  /** Round fills to the digits that mean something, for a file. */
  rounded?: boolean;
  started?: number;
  /** What reading and writing have to say. */
  notes?: string[];
}

export async function completeTable(table: Table, settings: Settings, completing: Completing = {}): Promise<Outcome> {
  const { rounded = false, started = performance.now(), notes = [] } = completing;
  const study = await understand(table, settings);
  const { plan, frame } = study;
  const trial = settings.arm ? (await import("../analysis/trial.ts")).prepareTrial(study, settings) : undefined;
  const omics =
    settings.groups || settings.minKnown
      ? (await import("../analysis/groups.ts")).prepareGroups(study, settings)
      : undefined;
  const outOfFit = new Set([...flaggedRows(study), ...(omics?.outOfFit ?? [])]);
  const purpose = {
    meaning: plan.gaps.meaning,
    rowName: rowNamer(study),
    outOfFit,
    rounded,
    idle: trial?.coversAllGaps,
  };

  return withSession(settings, estimateFlops(settings, frame), async (session) => {
    const { filled, model, findings, denoised, updaters } = await (plan.by || plan.cluster !== undefined
      ? completeInParts(study, session, purpose)
      : completeFrame(frame, session, purpose));
    const analysed = { ...omics?.adjust(filled, session, rounded), ...(await trial?.adjust(filled, session, rounded)) };
    holdToBounds(study, filled);
    const placed = place(study, filled);
    const tally = new Tally(plan).add(study, placed, denoised !== undefined);
    const drawn = settings.draws && plan.kind === "records" ? drawnAgainstKnown(study, placed) : undefined;
    const report = buildReport({
      plan,
      session,
      started,
      tally,
      model,
      notes: [...table.notes, ...notes],
      findings: { ...findings, ...analysed, denoised, drawn, visits: study.long?.times },
    });
    return { ...resultsOf(study, placed, plan.labelRows.length, settings.mask), report, study, filled, updaters };
  });
}
