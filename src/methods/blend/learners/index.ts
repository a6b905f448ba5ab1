// Every learner, under the kind that a model file names it by.
import { forest } from "./forest.ts";
import { fixedLearner, type Learner } from "./learner.ts";
import { lowRank } from "./lowRank.ts";
import { mixture } from "./mixtures.ts";
import { rowMean } from "./rowMean.ts";

const gaussian = fixedLearner("em", "a Gaussian model fitted by expectation-maximisation", (_, own) => own);

const registry = { gaussian, mixture, rowMean, lowRank, forest };

export type LearnerKind = keyof typeof registry;
export const learnerKinds = Object.keys(registry) as LearnerKind[];
export const learnerOf = (kind: LearnerKind): Learner<unknown> => registry[kind];
export const savableKinds = learnerKinds.filter((kind) => learnerOf(kind).stored);
